import { createHmac } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import {
  ADMIN_TOKEN,
  createProduct,
  createShoppers,
  ROOT,
  startInstance,
  useServers,
} from '../support/index.js';
import { linkedFolder, run } from './projects.js';

const page = readFileSync(`${ROOT}/docs/extending.md`, 'utf8');
const files = [...page.matchAll(/```ts\n\/\/ (src\/\S+)\n([^]*?)```/g)];
const commands = [...page.matchAll(/```sh\n([^]*?)```/g)].flatMap(([, block]) =>
  block.trim().split('\n'),
);
const command = (start) => commands.find((line) => line.startsWith(start))!;

const PAYMENT_SECRET = 'shared with the provider';

const servers = useServers();

it('finds a file in every block of code on the page', () => {
  expect(files).toHaveLength(page.split('```ts').length - 1);
});

describe.each(['esm', 'cjs'])('docs/extending.md, in an app from nest new --type %s', (type) => {
  let folder, shop, env;
  const shell = (line, cwd = shop) => run(['sh', '-c', line.replace(/^npx /, '')], cwd, env);

  beforeAll(async () => {
    folder = await linkedFolder();
    shop = `${folder.dir}/shop`;
    env = {
      PATH: `${ROOT}/node_modules/.bin:${process.env.PATH}`,
      DATABASE_URL: await servers.mysql.createDatabase(),
    };
    const offline = '--skip-install --skip-git --skip-skills --skip-tests --no-observe';
    await shell(`nest new shop --type ${type} --package-manager npm ${offline}`, folder.dir);
    // The page's files replace the generated ones, so once is enough to try these commands.
    const generators = commands.filter((line) => type === 'esm' && line.startsWith('npx nest g'));
    for (const line of generators) await shell(line);
    mkdirSync(`${shop}/src/reviews`, { recursive: true });
    await shell('rm src/app.*');
    for (const [, name, code] of files) writeFileSync(`${shop}/${name}`, code);
    await shell(command('npx nest build'));
  }, 300_000);
  afterAll(() => folder.remove());

  it('migrates, and serves reviews beside the shop', async () => {
    expect(await shell(command('node dist/migrate'))).toContain('CreateReviews');
    const mysql = { url: env.DATABASE_URL };
    const instance = await startInstance({ ...servers, mysql, entry: `${shop}/dist/main.js` });
    try {
      const { api } = instance;
      const [ada] = await createShoppers(api, 1);
      const path = `/v1/products/${(await createProduct(api)).id}`;
      const post = (key) =>
        api.post(`${path}/reviews`, { ...ada, key, body: { stars: 4, text: 'Bright' } });

      expect((await api.get(`${path}/rating`)).body).toEqual({ count: 0, average: null });
      const { status, body } = await post('one');
      expect([status, (await post('one')).body]).toEqual([201, body]);
      expect((await api.get(`${path}/rating`)).body).toEqual({ count: 1, average: 4 });
      expect((await api.get(`${path}/reviews`)).body).toEqual({ items: [body], nextCursor: null });
      expect((await api.get('/v1/me/home', ada)).body).toHaveProperty('latestReview');
      await api.admin.post(`/v1/admin/users/${ada.id}/erase`);
      expect((await api.get(`${path}/reviews`)).body.items).toEqual([{ ...body, text: '' }]);
      expect((await api.get('/openapi.json')).body.paths).toHaveProperty([
        '/v1/products/{id}/rating',
      ]);
    } finally {
      await instance.stop();
    }
  });

  it("applies its configuration, and confirms an order on the provider's signed webhook", async () => {
    const instance = await startInstance({
      ...servers,
      mysql: { url: env.DATABASE_URL },
      entry: `${shop}/dist/main.js`,
      env: { PAYMENT_SECRET },
    });
    try {
      const { api } = instance;
      const [ada] = await createShoppers(api, 1);
      const { id: productId } = await createProduct(api, { stock: 1 });
      const origin = 'https://www.shop.example';
      const placed = await api.post('/v1/orders', {
        ...ada,
        key: 'one',
        headers: { origin },
        body: { productId, quantity: 1 },
      });
      expect(placed.headers).toMatchObject({
        'access-control-allow-origin': origin,
        'x-content-type-options': 'nosniff',
      });

      const event = `{ "orderId": "${placed.body.id}",\n  "paymentId": "pay_1" }`;
      const signature = createHmac('sha256', PAYMENT_SECRET).update(event).digest('hex');
      const deliver = async (
        body,
        headers: Record<string, string> = { 'x-signature': signature },
      ) => [
        (await api.post('/webhooks/payments', { body, headers })).status,
        (await api.get(`/v1/orders/${placed.body.id}`, ada)).body.status,
      ];
      expect(await deliver(event, {})).toEqual([403, 'held']);
      expect(await deliver(JSON.stringify(JSON.parse(event)))).toEqual([403, 'held']);
      expect(await deliver(event)).toEqual([204, 'confirmed']);
      expect(await deliver(event)).toEqual([204, 'confirmed']);
    } finally {
      await instance.stop();
    }
  });

  it('passes the tests that the page shows', async () => {
    Object.assign(env, { REDIS_URL: servers.redis.url, ADMIN_TOKEN });
    expect(await shell(command('node --test'))).toMatch(/ pass 2\n/);
  });
});
