import { defineCache } from '../../src/index.js';
import {
  START_TIMEOUT_MS,
  startAll,
  startMysql,
  startRedis,
  startRedisCluster,
  startRedisSentinel,
  stopAll,
  until,
} from '../support/index.js';
import { ARTICLES_TABLE, range, startNode } from './probe.js';

const articles = defineCache<number, string>({ name: 'article' });
const ids = range(1, 1_000);
let mysql, cluster, sentinel;
let started: any[] = [];

beforeAll(async () => {
  [mysql, cluster, sentinel] = await startAll([
    startMysql(),
    startRedisCluster(),
    startRedisSentinel(),
  ]);
  await mysql.query(ARTICLES_TABLE);
  await mysql.query('INSERT INTO articles VALUES ?', [ids.map((id) => [id, ''])]);
}, START_TIMEOUT_MS);
afterEach(async () => {
  for (const thing of started.reverse()) await thing.stop();
  started = [];
});
afterAll(() => stopAll(mysql, cluster, sentinel));

async function startPair(options) {
  const [a, b] = await Promise.all(
    [1, 2].map(() => startNode({ mysql, ...options }, { articles })),
  );
  started.push(a, b);
  await Promise.all([a.until('up'), b.until('up')]);
  const expectEverywhere = async (title) => {
    for (const node of [b, a]) {
      expect([...(await node.articles.titles(ids)).values()]).toEqual(ids.map(() => title));
    }
  };
  /** Renames every article on A, and reads them all straight after. */
  const expectFresh = async (title, evict = () => a.articles.evictMany(ids)) => {
    await a.dataSource.transaction(async (manager) => {
      await manager.query('UPDATE articles SET title = ?', [title]);
      await evict();
    });
    await expectEverywhere(title);
  };
  return { a, b, expectFresh, expectEverywhere };
}

/** Leaves old entries on the replicas, as a full copy does, and then kills their master. */
async function expectFreshAcrossFailover(redis, { a, b, expectFresh, expectEverywhere }) {
  const master = await redis.master('breakwater:cache:{article:0}');
  await a.settle();
  await expectEverywhere('second');
  const replicate = async (key) =>
    master.call('RESTORE', key, 600_000, Buffer.from(await dump(master, key), 'hex'), 'REPLACE');
  await Promise.all((await master.call('KEYS', '*{article:*')).map(replicate));
  await expectFresh('before the failover');
  await a.settle();
  await master.kill();
  await until(async () => (await redis.master('breakwater:cache:{article:0}')) !== master, {
    timeout: 30_000,
  });
  await until(
    async () => {
      await expectEverywhere('before the failover');
      return [a, b].every((node) => ids.every((id) => node.caches.peek(articles, id)));
    },
    { timeout: 30_000 },
  );
  await expectFresh('after the failover');
}

const dump = (server, key) =>
  server.call(
    'EVAL',
    `return (redis.call('DUMP', KEYS[1]):gsub('.', function(c) return string.format('%02x', c:byte()) end))`,
    1,
    key,
  );

it('spreads 1,000 keys over the shards of a Cluster, through SCRIPT FLUSH and a failover', async () => {
  const pair = await startPair({ redis: cluster });
  await pair.expectEverywhere('');
  expect([pair.b.articles.queries.length, pair.a.articles.queries.length]).toEqual([1, 0]);
  for (const master of await cluster.masters())
    expect(await master.call('DBSIZE')).toBeGreaterThan(200);
  await cluster.call('SCRIPT', 'FLUSH');
  await pair.expectFresh('first');
  await pair.expectFresh('second', () => pair.a.articles.evictAll());
  await expectFreshAcrossFailover(cluster, pair);
});

it('serves no old entry from a replica that Sentinel promotes', async () => {
  const pair = await startPair({ redis: sentinel });
  await pair.expectFresh('first');
  await pair.expectFresh('second');
  await expectFreshAcrossFailover(sentinel, pair);
});

it('stays fresh on a Redis of its own that evicts', async () => {
  const [redis, evicting] = await startAll([startRedis(), startRedis({ durable: false })]);
  started.push(redis, evicting);
  const { expectFresh } = await startPair({ redis, breakwater: { cacheRedisUrl: evicting.url } });
  await expectFresh('first');
  const used = Number(/used_memory:(\d+)/.exec(await evicting.call('INFO', 'memory'))?.[1]);
  await evicting.call(
    'CONFIG',
    'SET',
    'maxmemory-policy',
    'allkeys-random',
    'maxmemory',
    used - 100_000,
  );
  await expectFresh('second');
  await expectFresh('third');
  expect(await evicting.call('INFO', 'stats')).toMatch(/evicted_keys:[1-9]/);
  expect(await redis.call('KEYS', '*:cache:*')).toEqual([]);
});
