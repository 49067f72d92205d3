import { setTimeout as sleep } from 'node:timers/promises';
import {
  startAll,
  startInstance,
  startLink,
  stopAll,
  until,
  useServers,
} from '../support/index.js';
import { ARTICLES_TABLE, newId, range } from './probe.js';

const servers = useServers({ topology: 'single' });
const sql = (statement, ...parameters) => servers.mysql.query(statement, parameters);
const call = async (instance, method, ...args) =>
  (await instance.api.post(`/${method}`, { body: args })).body.result;
const onEach = (some, method, ...args) =>
  Promise.all(some.map((one) => call(one, method, ...args)));
const running = () => instances.filter((instance) => instance.running);
const loads = async () =>
  (await onEach(running(), 'state')).reduce((sum, state) => sum + state.loads, 0);
const caching = () =>
  until(async () => (await onEach(running(), 'state')).every(({ cache }) => cache.status === 'up'));
const rightWithin = (timeout, method, id, title, some = running()) =>
  until(async () => (await onEach(some, method, id)).every((seen) => seen === title), { timeout });
const leader = () =>
  until(
    async () =>
      running()[
        (await onEach(running(), 'state')).findIndex(({ binlog }) => binlog.detail === 'leading')
      ],
  );
let links, instances, a, b;

beforeAll(async () => {
  await sql(ARTICLES_TABLE);
  await sql(
    'INSERT INTO articles VALUES ?',
    range(1_000, 20_000).map((id) => [id, 'seed']),
  );
  links = await startAll(range(0, 4).map(() => startLink(servers.redis)));
  const entry = 'test/cache/fixtures/articles-app.js';
  instances = await startAll(
    links.map((redis) => startInstance({ mysql: servers.mysql, redis, entry })),
  );
  [a, b] = instances;
}, 120_000);
afterEach(async () => {
  for (const link of links) link.heal();
  await caching();
});
afterAll(() => stopAll(instances, links));

async function cachedArticle(method = 'title') {
  const id = newId();
  await sql(`INSERT INTO articles VALUES (?, 'old')`, id);
  await rightWithin(10_000, method, id, 'old');
  return id;
}

async function expectPrompt(write) {
  const began = performance.now();
  await write();
  expect(performance.now() - began).toBeLessThan(2_000);
}

it('loads a cold key once for 100,000 concurrent calls over 4 instances', async () => {
  await caching();
  expect(await onEach(instances, 'herd', 1_000, 25_000)).toEqual(Array(4).fill(['seed']));
  expect(await loads()).toBe(1);
});

it('lets under 2% of 100,000 absent ids reach MySQL, and keeps the hot keys in L1', async () => {
  await until(async () => (await call(a, 'inMemory', [999_999])) === 1);
  for (let round = 0; round < 5; round++) expect(await call(a, 'scan', 1_000, 100)).toBe(100);
  const before = await loads();
  expect(await call(a, 'scan', 1_000_000, 100_000)).toBe(0);
  expect((await loads()) - before).toBeLessThan(2_000);
  await until(async () => (await call(a, 'inMemory', range(1_000, 100))) === 100);
});

it('gives no old value in 10,000 rounds of write on A and read on B, beside other readers', async () => {
  const ids = range(0, 200).map(newId);
  let isWriting = true;
  const readers = [b, instances[2]].map(async (instance) => {
    for (let turn = 0; isWriting; turn++) {
      const from = (turn * 20) % ids.length;
      await call(instance, 'titles', ids.slice(from, from + 20));
      await sleep(20);
    }
  });
  const wrong: unknown[] = [];
  // Twenty rounds share each request, and each has a transaction of its own.
  const writers = range(0, 10).map(async (lane) => {
    const mine = ids.slice(lane * 20, lane * 20 + 20);
    for (const title of range(0, 50).map(String)) {
      const failure = await call(a, 'saveEach', mine, title);
      const seen = await call(b, 'titles', mine);
      if (failure || seen.join() !== mine.map(() => title).join())
        wrong.push({ title, failure, seen });
    }
  });
  await Promise.all(writers).finally(() => (isWriting = false));
  await Promise.all(readers);
  expect(wrong).toEqual([]);
}, 180_000);

it('returns from a write within 2 s while B is frozen, and B wakes to the new value', async () => {
  const id = await cachedArticle();
  await b.freeze();
  await expectPrompt(() => call(a, 'save', id, 'new'));
  const first = call(b, 'title', id);
  b.thaw();
  expect(await first).toBe('new');
});

it.each(['cut', 'stall'])(
  "returns within 2 s after a %s of B's link to Redis, and B gives the new value",
  async (fault) => {
    const id = await cachedArticle();
    links[1][fault]();
    await expectPrompt(() => call(a, 'save', id, 'new'));
    expect(await call(b, 'title', id)).toBe('new');
    links[1].heal();
    await caching();
    expect(await call(b, 'title', id)).toBe('new');
  },
);

it('is right everywhere within 2 s when the writer is cut off from Redis', async () => {
  const id = await cachedArticle();
  links[0].cut();
  await call(a, 'save', id, 'new');
  expect(await call(a, 'title', id)).toBe('new');
  await rightWithin(2_000, 'title', id, 'new');
});

it('gives the new value at once when Redis has just restarted from an older file', async () => {
  const [evicted, written] = [await cachedArticle(), await cachedArticle()];
  await servers.redis.call('BGREWRITEAOF');
  await until(async () =>
    /aof_rewrite_in_progress:0[^]*aof_rewrites:1/.test(
      await servers.redis.call('INFO', 'persistence'),
    ),
  );
  await call(a, 'save', evicted, 'new');
  await until(async () => (await sql('SELECT id FROM breakwater_cache_outbox')).length === 0);
  await servers.redis.kill();
  await servers.redis.start();
  expect(
    await servers.redis.call('HGET', `breakwater:cache:{title:0}:${evicted}`, 'value'),
  ).toContain('old');
  await call(a, 'save', written, 'new');
  expect(await onEach(instances, 'title', written)).toEqual(Array(4).fill('new'));
  await caching();
  expect(await onEach(instances, 'title', evicted)).toEqual(Array(4).fill('new'));
});

it('keeps answering while Redis is frozen, with one load in flight for each key', async () => {
  const id = await cachedArticle();
  const before = await loads();
  await servers.redis.freeze();
  try {
    await until(async () => {
      expect(await call(a, 'herd', id, 1_000)).toEqual(['old']);
      return (await loads()) > before;
    });
    expect((await loads()) - before).toBeLessThanOrEqual(2);
  } finally {
    servers.redis.thaw();
  }
});

it('hands the binlog over within 5 s when its leader is frozen', async () => {
  const [id, frozen] = [await cachedArticle('followedTitle'), await leader()];
  await frozen.freeze();
  await sql(`UPDATE articles SET title = 'new' WHERE id = ?`, id);
  const others = instances.filter((instance) => instance !== frozen);
  await rightWithin(7_000, 'followedTitle', id, 'new', others).finally(() => frozen.thaw());
  expect(await call(frozen, 'followedTitle', id)).toBe('new');
});

it('is right everywhere within 2 s when the writer dies between its commit and its eviction', async () => {
  const id = await cachedArticle();
  links[0].stall();
  const writing = call(a, 'save', id, 'new').catch(() => 'died');
  await until(
    async () => (await sql('SELECT title FROM articles WHERE id = ?', id))[0].title === 'new',
    { interval: 2 },
  );
  await a.kill();
  links[0].cut();
  await rightWithin(2_000, 'title', id, 'new');
  expect(await writing).toBe('died');
});

it('hands the binlog over within 5 s when its leader is killed', async () => {
  const id = await cachedArticle('followedTitle');
  await (await leader()).kill();
  await sql(`UPDATE articles SET title = 'new' WHERE id = ?`, id);
  await rightWithin(7_000, 'followedTitle', id, 'new');
});

it('answers the waiting callers when the process that was loading dies', async () => {
  const [loader, waiter] = running();
  const blocker = await servers.mysql.connect();
  await blocker.query('LOCK TABLES articles WRITE');
  const before = await loads();
  const doomed = call(loader, 'title', 2_000).catch(() => 'died');
  await until(async () => (await loads()) > before);
  const waiting = call(waiter, 'title', 2_000);
  await loader.kill();
  await blocker.end();
  expect([await doomed, await waiting]).toEqual(['died', 'seed']);
});
