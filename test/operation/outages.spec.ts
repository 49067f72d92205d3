import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  createProduct,
  createShoppers,
  until,
  untilEvictionsAreOver,
  useFleet,
} from '../support/index.js';

const env = { RATE_LIMIT: 'on', SHUTDOWN_DELAY_SECONDS: '2' };
const fleet = useFleet({ instances: 1, links: true, env });
/** A request's deadline, and a little for the answer to arrive. */
const PROMPT_MS = 6_000;
let token,
  cached,
  keys = 0;

const send = (method, path, options = {}) =>
  fleet.a.api[method](path, { token, signal: AbortSignal.timeout(PROMPT_MS), ...options });
const order = () =>
  send('post', '/v1/orders', { key: `key-${++keys}`, body: { productId: cached.id, quantity: 1 } });
const health = async () => (await send('get', '/health/ready')).body;
const recovered = () => until(async () => (await health()).status === 'up', { timeout: 20_000 });

beforeEach(async () => {
  fleet.a.mysqlLink.heal();
  fleet.a.redisLink.heal();
  await recovered();
  [{ token }] = await createShoppers(fleet.a.api, 1);
  cached = await createProduct(fleet.a.api);
});

describe.each([
  ['refuses connections', 'cut'],
  ['accepts and never answers', 'stall'],
])('when a server %s', (_, fault) => {
  it('MySQL: cached reads go on, the rest get a prompt 503, and all of it comes back', async () => {
    const [stranger] = await createShoppers(fleet.a.api, 1);
    const cold = await createProduct(fleet.a.api);
    await untilEvictionsAreOver(fleet);
    await Promise.all([send('get', `/v1/products/${cached.id}`), send('get', '/v1/me')]);
    fleet.a.mysqlLink[fault]();

    const unknowable = () => [
      order(),
      send('get', `/v1/products/${cold.id}`),
      send('get', '/v1/me', { token: stranger.token }),
      send('get', '/v1/me/orders'),
      send('post', '/v1/sessions', { body: { email: 'ada@example.com', password: 'long enough' } }),
    ];
    for (const round of [unknowable, unknowable]) {
      const answers = Promise.all(round());
      expect((await send('get', `/v1/products/${cached.id}`)).body.name).toBe(cached.name);
      for (const { status, headers, body } of await answers) {
        expect([status, headers['retry-after'], body.status]).toEqual([503, '1', 503]);
        expect(JSON.stringify(body)).not.toMatch(/ECONN|SELECT|127\.0/);
      }
      await until(async () => (await health()).checks.mysql.status === 'down');
    }
    expect((await send('get', `/v1/stock?productIds=${cached.id}`)).body).toEqual({
      items: [],
      missing: [],
      unavailable: [cached.id],
    });

    fleet.a.mysqlLink.heal();
    await recovered();
    expect((await order()).status).toBe(201);
  });

  it('Redis: reads and orders go on, with no false 401, 404 or 429', async () => {
    fleet.a.redisLink[fault]();
    const answers = await Promise.all([
      send('get', `/v1/products/${cached.id}`),
      send('get', '/v1/me'),
      order(),
    ]);
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 201]);
    expect(await health()).toMatchObject({
      status: 'degraded',
      checks: { redis: { status: 'down' } },
    });
  });

  it('Redis, from the start: the app starts and serves', async () => {
    await fleet.a.kill();
    fleet.a.redisLink[fault]();
    await fleet.a.start();
    expect((await order()).status).toBe(201);
    fleet.a.redisLink.heal();
    await recovered();
  });

  it('MySQL, from the start: the app is alive, says 503, and serves once MySQL is back', async () => {
    await fleet.a.kill();
    fleet.a.mysqlLink[fault]();
    const starting = fleet.a.start();
    await until(async () => (await send('get', '/health/live')).status === 200);
    expect((await order()).body).toMatchObject({ status: 503, code: 'starting' });
    fleet.a.mysqlLink.heal();
    await starting;
    expect((await order()).status).toBe(201);
  });
});

it('with Redis frozen under read load, keeps one load of a key in flight and answers every read', async () => {
  const before = await fleet.mysql.status('Com_select');
  await fleet.redis.freeze();
  let reads = 0;
  const reader = async () => {
    while (reads++ < 5_000)
      expect((await send('get', `/v1/products/${cached.id}`)).status).toBe(200);
  };
  await Promise.all(Array.from({ length: 100 }, reader)).finally(() => fleet.redis.thaw());
  // 100 readers share each load, so even in the worst interleaving it is far from one each.
  expect((await fleet.mysql.status('Com_select')) - before).toBeLessThan(5_000 / 5);
});

it('logs the start and the end of an outage, not each request', async () => {
  const earlier = fleet.a.logs.length;
  fleet.a.mysqlLink.cut();
  await until(async () => (await health()).checks.mysql.status === 'down');
  for (let n = 0; n < 200; n++) expect((await send('get', '/v1/me/orders')).status).toBe(503);
  fleet.a.mysqlLink.heal();
  await until(() => fleet.a.logs.slice(earlier).includes('mysql has recovered'));
  const lines = fleet.a.logs
    .slice(earlier)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).msg);
  expect(lines.filter((line) => line.startsWith('mysql is failing'))).toHaveLength(1);
  expect(lines.length).toBeLessThan(40);
  for (const secret of [token, new URL(fleet.mysql.url).password])
    expect(fleet.a.logs).not.toContain(secret);
});

it('starts although it loses MySQL while connecting, while migrating and while checking', async () => {
  await fleet.a.kill();
  const steps = ['SELECT version()', 'GET_LOCK', 'column_key AS indexed'];
  const losses = steps.map((statement) => fleet.a.mysqlLink.dropReplyTo(statement));
  await Promise.all([fleet.a.start(), ...losses]);
  expect((await order()).status).toBe(201);
});

describe('at SIGTERM', () => {
  afterEach(() => (fleet.a.mysqlLink.heal(), fleet.a.kill().then(() => fleet.a.start())));

  it('fails readiness, serves on, waits only so long for a stalled client, and stores its counts', async () => {
    const stalled = connect(fleet.a.port, '127.0.0.1').on('error', () => {});
    await once(stalled, 'connect');
    stalled.write('GET /health/live HTTP/1.1\r\n');
    const view = () => send('post', `/v1/products/${cached.id}/views`);
    expect((await view()).status).toBe(204);

    const exited = fleet.a.terminate();
    await until(async () => (await health()).code === 'shutting_down');
    expect((await view()).status).toBe(204);
    expect(await Promise.race([exited, sleep(15_000, 'still running', { ref: false })])).toBe(0);
    const [{ total }] = await fleet.mysql.query(
      `SELECT total FROM breakwater_counter_totals WHERE name LIKE 'all:%' AND item = ?`,
      [String(cached.id)],
    );
    expect(Number(total)).toBe(2);
  });

  it('exits with 0 while it is still waiting for MySQL', async () => {
    await fleet.a.kill();
    fleet.a.mysqlLink.cut();
    const starting = fleet.a.start().catch(() => {});
    await until(async () => (await send('get', '/health/live')).status === 200);
    expect(await fleet.a.terminate()).toBe(0);
    await starting;
  });
});
