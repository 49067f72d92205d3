import { createProduct, until, useFleet } from '../support/index.js';
import { scrape } from './exposition.js';

const BOARD = 'breakwater:fleet';

const fleet = useFleet({ sharedMysql: true, links: true });

const view = async ({ api } = fleet.a) => (await api.admin.get('/v1/admin/fleet')).body;
const statesOf = ({ instances }) => instances.map(({ state }) => state).sort();
const entryOf = ({ instances }, { port }) =>
  instances.find(({ name }) => name.endsWith(`:${port}`));
const evict = (cache: string, body) =>
  fleet.a.api.admin.post(`/v1/admin/caches/${cache}/evictions`, { body });

it('posts nothing while nobody watches, yet shows the first to look every instance', async () => {
  await until(async () => /cmdstat_exists:calls=([2-9]|\d\d)/.test(await commandStats()));
  expect(await fleet.redis.call('EXISTS', BOARD)).toBe(0);

  for (const seen of await Promise.all(fleet.instances.map((instance) => view(instance)))) {
    expect(seen).toMatchObject({ complete: true, backlog: { writes: 0, deadLetters: 0 } });
    expect(statesOf(seen)).toEqual(['serving', 'serving']);
    expect(entryOf(seen, fleet.b)).toMatchObject({
      checks: { mysql: { status: 'up' }, redis: { status: 'up' } },
      pool: { size: 20 },
    });
    // Both have answered health checks and admin reads, which are not traffic.
    expect(seen.traffic).toMatchObject({ requests: 0, p99Ms: null });
  }
  expect(await fleet.redis.call('PTTL', BOARD)).toBeGreaterThan(0);
});

const commandStats = async () => String(await fleet.redis.call('INFO', 'commandstats'));

it("shows another instance's traffic and its hottest key", async () => {
  const { id } = await createProduct(fleet.a.api);
  const seen = await until(async () => {
    for (let n = 0; n < 20; n++) await fleet.b.api.get(`/v1/products/${id}`);
    const latest = await view();
    return latest.hotKeys[0]?.hits > 20 && latest.traffic.l1Hits > 0 && latest;
  });
  const { requests, p99Ms } = entryOf(seen, fleet.b).traffic;
  expect(Math.min(requests, p99Ms)).toBeGreaterThan(0);
  expect(seen.traffic.requests).toBeCloseTo(requests + entryOf(seen, fleet.a).traffic.requests);

  const { body } = await fleet.a.api.admin.get('/v1/admin/hot-keys');
  expect(body).toMatchObject({ complete: true, items: [{ cache: 'product', key: String(id) }] });
});

it('evicts a key or a whole cache on every instance', async () => {
  const { id } = await createProduct(fleet.a.api);
  const loads = async () =>
    (await scrape(fleet.b)).sum('breakwater_cache_loads_total', { cache: 'product' })!;
  const loadsOfOneRead = async () => {
    const before = await loads();
    await fleet.b.api.get(`/v1/products/${id}`);
    return (await loads()) - before;
  };
  // With no second delete to come, only the eviction can explain the next load.
  const isSettled = async () =>
    (await view()).backlog.evictions === 0 && (await loadsOfOneRead()) === 0;

  for (const body of [{ key: String(id) }, { key: id }, { all: true }]) {
    await until(isSettled);
    expect((await evict('product', body)).status).toBe(204);
    expect(await loadsOfOneRead()).toBe(1);
  }
});

it('says in a header that it had nothing under a key', async () => {
  for (const key of ['product one', [0, 'en'], `${'['.repeat(200)}${']'.repeat(200)}`]) {
    const { status, headers } = await evict('product', { key });
    expect([status, headers.evicted]).toEqual([204, 'false']);
  }
});

it("serves the console's page, and each file that it names, to anyone", async () => {
  const { status, headers, body } = await fleet.a.api.get('/console');
  expect([status, headers['content-type']]).toEqual([200, 'text/html; charset=utf-8']);
  expect(headers['content-security-policy']).toContain("script-src 'self'");
  const paths = [...body.matchAll(/(?:src|href)="([^"]+)"/g)].map(([, path]) => path);
  expect(paths).toContainEqual(expect.stringMatching(/main\.js$/));
  for (const path of paths) {
    const { pathname } = new URL(path, `${fleet.a.url}/console`);
    expect([path, (await fleet.a.api.get(pathname)).status]).toEqual([path, 200]);
  }
});

it('refuses an eviction that does not say what, or names no cache', async () => {
  for (const body of [undefined, {}, { key: '' }, { all: false }, { key: '1', all: true }]) {
    expect((await evict('product', body)).status).toBe(400);
  }
  expect((await evict('products', { key: '1' })).status).toBe(404);
  const { body } = await fleet.a.api.admin.get('/v1/admin/caches');
  expect(body.items).toContainEqual({ name: 'product' });
});

it('says that the fleet is not known while it cannot reach Redis', async () => {
  fleet.a.redisLink.cut();
  const seen = await until(async () => {
    const latest = await view();
    return entryOf(latest, fleet.a).checks.redis.status === 'down' && latest;
  });
  expect(seen).toMatchObject({ complete: false, traffic: null, backlog: { writes: null } });
  expect(seen.instances).toHaveLength(1);
  expect((await scrape(fleet.a)).sum('breakwater_buffer_depth')).toBeUndefined();

  fleet.a.redisLink.heal();
  await until(async () => (await view()).complete);
});

it('lists an instance that has died as silent, and later drops it', async () => {
  const { id } = entryOf(await view(), fleet.b);
  await fleet.b.kill();
  const age = async (milliseconds: number) => {
    const [at, snapshot] = JSON.parse(String(await fleet.redis.call('HGET', BOARD, id)));
    await fleet.redis.call('HSET', BOARD, id, JSON.stringify([at - milliseconds, snapshot]));
  };
  await age(4_000);
  expect(entryOf(await view(), fleet.b)).toMatchObject({ state: 'silent', traffic: null });
  await age(30_000);
  expect(statesOf(await view())).toEqual(['serving']);
});

it('takes an instance off the board as it shuts down', async () => {
  const { id } = entryOf(await view(), fleet.a);
  await until(() => fleet.redis.call('HEXISTS', BOARD, id));
  await fleet.a.terminate();
  expect(await fleet.redis.call('HKEYS', BOARD)).toEqual(['since']);
});
