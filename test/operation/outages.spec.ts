import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { createProduct, createShoppers, until, untilEvictionsAreOver } from '../support/index.js';
import { useShopBehindLinks } from './shop-behind-links.js';

const { fleet, shop, send, order, health, recovered } = useShopBehindLinks({
  env: { SHUTDOWN_DELAY_SECONDS: '2' },
  timeLimits: { lastRequestMs: 1_000 },
});

describe.each([
  ['refuses connections', 'cut'],
  ['accepts and never answers', 'stall'],
])('when a server %s', (_, fault) => {
  it('MySQL: cached reads go on, the rest get a prompt 503, and all of it comes back', async () => {
    const [stranger] = await createShoppers(fleet.a.api, 1);
    const cold = await createProduct(fleet.a.api);
    await untilEvictionsAreOver(fleet);
    await Promise.all([send('get', `/v1/products/${shop.product.id}`), send('get', '/v1/me')]);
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
      expect((await send('get', `/v1/products/${shop.product.id}`)).body.name).toBe(
        shop.product.name,
      );
      for (const { status, headers, body } of await answers) {
        expect([status, headers['retry-after'], body.status]).toEqual([503, '1', 503]);
        expect(JSON.stringify(body)).not.toMatch(/ECONN|SELECT|127\.0/);
      }
      await until(async () => (await health()).checks.mysql.status === 'down');
    }
    expect((await send('get', `/v1/stock?productIds=${shop.product.id}`)).body).toEqual({
      items: [],
      missing: [],
      unavailable: [shop.product.id],
    });

    fleet.a.mysqlLink.heal();
    await recovered();
    expect((await order()).status).toBe(201);
  });

  it('Redis: reads and orders go on, with no false 401, 404 or 429', async () => {
    fleet.a.redisLink[fault]();
    const answers = await Promise.all([
      send('get', `/v1/products/${shop.product.id}`),
      send('get', '/v1/me'),
      order(),
    ]);
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 201]);
    expect(await health()).toMatchObject({
      status: 'degraded',
      checks: { redis: { status: 'down' } },
    });
  });
});

it('with Redis frozen under read load, keeps one load of a key in flight and answers every read', async () => {
  const before = await fleet.mysql.status('Com_select');
  await fleet.redis.freeze();
  let reads = 0;
  const reader = async () => {
    while (reads++ < 5_000)
      expect((await send('get', `/v1/products/${shop.product.id}`)).status).toBe(200);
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
  for (const secret of [shop.token, new URL(fleet.mysql.url).password])
    expect(fleet.a.logs).not.toContain(secret);
});

it('waits for MySQL when it starts with neither server, and then serves without Redis', async () => {
  await fleet.a.kill();
  fleet.a.mysqlLink.cut();
  fleet.a.redisLink.cut();
  const starting = fleet.a.start();
  await until(async () => (await send('get', '/health/live')).status === 200);
  expect((await order()).body).toMatchObject({ status: 503, code: 'starting' });
  fleet.a.mysqlLink.heal();
  await starting;
  expect((await order()).status).toBe(201);
});

// Last, since it leaves the instance stopped.
describe('at SIGTERM', () => {
  it('fails readiness, serves on, waits only so long for a stalled client, and stores its counts', async () => {
    const stalled = connect(fleet.a.port, '127.0.0.1').on('error', () => {});
    await once(stalled, 'connect');
    stalled.write('GET /health/live HTTP/1.1\r\n');
    const view = () => send('post', `/v1/products/${shop.product.id}/views`);
    expect((await view()).status).toBe(204);

    const exited = fleet.a.terminate();
    await until(async () => (await health()).code === 'shutting_down');
    expect((await view()).status).toBe(204);
    expect(await Promise.race([exited, sleep(15_000, 'still running', { ref: false })])).toBe(0);
    const [{ total }] = await fleet.mysql.query(
      `SELECT total FROM breakwater_counter_totals WHERE name LIKE 'all:%' AND item = ?`,
      [String(shop.product.id)],
    );
    expect(Number(total)).toBe(2);
  });
});
