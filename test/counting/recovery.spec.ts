import { utimesSync } from 'node:fs';
import { ActiveWriters } from '../../src/common/counting/active-writers.js';
import { defineCounter, Settings, UnavailableError } from '../../src/index.js';
import { startAll, startLink, startMysql, startRedis, stopAll, until } from '../support/index.js';
import { type Counting, firstKnown, startCounting, storedTotal, times } from './counting-app.js';

const hits = defineCounter({ name: 'hits', ranked: true });
const exact = defineCounter({ name: 'exact', exact: true });

let mysql, redis, mysqlLink, redisLink;
/** `a` reaches the servers through the links, and `b` directly. */
let a: Counting;
let b: Counting;

beforeAll(async () => {
  [mysql, redis] = await startAll([startMysql(), startRedis({ durable: false })]);
  [mysqlLink, redisLink] = await startAll([startLink(mysql), startLink(redis)]);
  a = await startCounting({ mysql: mysqlLink, redis: redisLink });
  b = await startCounting({ mysql, redis });
});
afterEach(() => [mysqlLink, redisLink].forEach((link) => link.heal()));
afterAll(async () => {
  await Promise.all([a.app.close(), b.app.close()]);
  await stopAll(mysqlLink, redisLink, mysql, redis);
});

const settle = () => Promise.all([a.settle(), b.settle()]);

async function expectTotal(counter, key, total) {
  expect(await firstKnown(() => b.counters.total(counter, key))).toBe(total);
  await settle();
  expect(await firstKnown(() => a.counters.total(counter, key))).toBe(total);
  expect(await storedTotal(mysql, counter.name, key)).toBe(total);
}

it('counts a flush once when its reply is lost', async () => {
  const dropped = redisLink.dropReplyTo('lost reply');
  await a.counters.add(hits, 'lost reply', 3);
  await dropped;
  await a.settle();
  await expectTotal(hits, 'lost reply', 3);
});

it('counts a checkpoint once when the reply to its commit is lost', async () => {
  await a.counters.add(exact, 'lost commit', 3);
  const held = mysqlLink.holdReplyTo('REPLACE INTO breakwater_counter_writers');
  const settled = a.settle();
  const release = await held;
  const dropped = mysqlLink.dropReplyTo('COMMIT');
  release();
  await Promise.all([dropped, settled]);
  await expectTotal(exact, 'lost commit', 3);
});

it('ignores the late checkpoint of a writer that another instance has finished', async () => {
  const { dataDir } = a.app.get(Settings);
  const neighbour = await startCounting({ mysql, redis, breakwater: { dataDir } });
  await a.counters.add(exact, 'late', 3);
  const held = mysqlLink.holdReplyTo('START TRANSACTION');
  const settled = a.settle();
  const release = await held;

  utimesSync(a.app.get(ActiveWriters).current().log.folder, 0, 0);
  expect(neighbour.app.get(ActiveWriters).touchAndAdopt()).toBe(true);
  await neighbour.app.close();
  expect(await storedTotal(mysql, 'exact', 'late')).toBe(3);
  release();
  await settled;
  await expectTotal(exact, 'late', 3);
});

it('restores totals, rankings and visitors after a wipe between a flush and a checkpoint', async () => {
  await times(5_000, (index) => a.counters.addVisit(hits, 'wiped', index));
  await settle();
  await times(5_000, (index) => [a, b][index % 2].counters.addVisit(hits, 'wiped', index + 2_500));
  await until(async () => (await b.counters.total(hits, 'wiped')) === 10_000);
  const visitors = await b.counters.visitors(hits, 'wiped');
  expect(Math.abs(visitors - 7_500)).toBeLessThan(200);

  await redis.call('FLUSHALL');
  await expectTotal(hits, 'wiped', 10_000);
  expect(await b.counters.visitors(hits, 'wiped')).toBe(visitors);
  for (const period of ['day', 'all'] as const) {
    const top = await b.counters.top(hits, { period, limit: 1 });
    expect(top).toEqual([{ key: 'wiped', total: 10_000 }]);
  }
});

it('says that it does not know until every writer has sent its flushes again', async () => {
  await a.counters.add(exact, 'awaited', 2);
  redisLink.cut();
  await redis.call('FLUSHALL');
  await b.settle();
  await expect(b.counters.total(exact, 'awaited')).rejects.toThrow(UnavailableError);
  redisLink.heal();
  await expectTotal(exact, 'awaited', 2);
});

it.each(['a flush', 'a checkpoint'])('catches up a Redis restored from before %s', async (key) => {
  await a.counters.add(exact, key);
  await settle();
  await redis.call('SAVE');
  await a.counters.add(exact, key, 10);
  if (key === 'a checkpoint') await settle();
  await redis.kill();
  await redis.start();
  await expectTotal(exact, key, 11);
});

it('treats a deleted key as a wipe', async () => {
  await a.counters.add(exact, 'evicted', 4);
  await redis.call('DEL', 'breakwater:{counters}:v1:totals:all:exact');
  await expectTotal(exact, 'evicted', 4);
});

it('counts and shows without MySQL, and stores it all afterwards', async () => {
  mysqlLink.cut();
  await a.counters.add(exact, 'no mysql', 6);
  expect(await a.counters.total(exact, 'no mysql')).toBe(6);
  mysqlLink.heal();
  await expectTotal(exact, 'no mysql', 6);
});

it('takes increments without Redis, in memory that does not grow, and reports its lag', async () => {
  await settle();
  redisLink.cut();
  await expect(a.counters.add(exact, 'no redis')).rejects.toThrow('recorded');
  await expect(a.counters.total(exact, 'no redis')).rejects.toThrow(UnavailableError);
  let rounds = 0;
  await until(async () => {
    await times(100, (index) => a.counters.add(hits, `no redis ${index}`));
    rounds++;
    return (await a.metric('counter_flush_lag_seconds')) > 1.2;
  });
  expect(await a.metric('counter_log_entries')).toBeLessThanOrEqual(101);

  redisLink.heal();
  await a.settle();
  expect(await a.metric('counter_flush_lag_seconds')).toBe(0);
  await expectTotal(hits, 'no redis 7', rounds);
  await expectTotal(exact, 'no redis', 1);
});

it('reloads a large table while counts go on, and starts again if wiped meanwhile', async () => {
  const keys = Array.from({ length: 10_000 }, (_, index) => index);
  await times(keys.length, (key) => b.counters.add(exact, key, 2));
  await settle();

  // With `b` closed, `a` must do the reload, which is paused after its first page.
  await b.app.close();
  const held = mysqlLink.holdReplyTo(/item > X'[\da-f]+'/i);
  await redis.call('FLUSHALL');
  const release = await held;
  await expect(a.counters.total(exact, 0)).rejects.toThrow(UnavailableError);
  await a.counters.add(hits, 'meanwhile');

  await redis.call('FLUSHALL');
  b = await startCounting({ mysql, redis });
  await times(keys.length, (key) => b.counters.add(exact, key));
  await b.settle();
  const reloads = await a.metric('counter_seeds_total');
  release();
  await a.settle();
  expect(await a.metric('counter_seeds_total')).toBe(reloads);
  const totals = await firstKnown(() => a.counters.totals(exact, keys));
  expect([...totals].filter(([, total]) => total !== 3)).toEqual([]);
  await expectTotal(hits, 'meanwhile', 1);
});

it('refuses new keys past its limit while Redis is unavailable, and still takes known ones', async () => {
  const { app, counters } = await startCounting({ mysql, redis: { url: redisLink.url } });
  redisLink.cut();
  const plain = defineCounter({ name: 'plain' });
  await expect(counters.add(exact, 'stuck')).rejects.toThrow('recorded');
  for (let from = 0; from < 250_000; from += 10_000) {
    await times(10_000, (index) => counters.add(plain, from + index));
  }
  await expect(counters.add(plain, 'one more')).rejects.toMatchObject({ code: 'overloaded' });
  await expect(counters.add(plain, 0)).resolves.toBeUndefined();
  await app.close();
});
