import { until } from '../support/index.js';
import { useShopBehindLinks } from './shop-behind-links.js';

const { fleet, send, order, recovered } = useShopBehindLinks({
  env: { SHUTDOWN_DELAY_SECONDS: '2' },
});

describe.each([
  ['refuses connections', 'cut'],
  ['accepts and never answers', 'stall'],
])('when a server %s', (_, fault) => {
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

it('starts although it loses MySQL while connecting, while migrating and while checking', async () => {
  await fleet.a.kill();
  const steps = ['SELECT version()', 'GET_LOCK', 'column_key AS indexed'];
  const losses = steps.map((statement) => fleet.a.mysqlLink.dropReplyTo(statement));
  await Promise.all([fleet.a.start(), ...losses]);
  expect((await order()).status).toBe(201);
});

// Last, since it leaves the instance stopped.
describe('at SIGTERM', () => {
  it('exits with 0 while it is still waiting for MySQL', async () => {
    await fleet.a.kill();
    fleet.a.mysqlLink.cut();
    const starting = fleet.a.start().catch(() => {});
    await until(async () => (await send('get', '/health/live')).status === 200);
    expect(await fleet.a.terminate()).toBe(0);
    await starting;
  });
});
