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

describe('the journal of visitors', () => {
  const JOURNAL = 'breakwater_counter_visitor_journal';
  const PREFIX = 'breakwater:{counters}:v1';
  const visits = defineCounter({ name: 'visits', ranked: true });
  let nextVisitor = 0;

  /** Brings new visitors to each key, and checkpoints. */
  async function visit(keys: string[], visitors: number) {
    const one = (index) => a.counters.addVisit(visits, keys[index % keys.length], nextVisitor++);
    await times(keys.length * visitors, one);
    await a.settle();
  }
  const visitorsOf = (key) => firstKnown(() => a.counters.visitors(visits, key));
  const journalOf = (key) => mysql.query(`SELECT * FROM ${JOURNAL} WHERE item = ?`, [key]);

  async function expectToSurviveWipe(key) {
    const visitors = await visitorsOf(key);
    await redis.call('FLUSHALL');
    await settle();
    expect(await visitorsOf(key)).toBe(visitors);
  }

  it('keeps a visit under 240 bytes of binlog, with a few visits to each full sketch', async () => {
    const keys = Array.from({ length: 10 }, (_, index) => `popular ${index}`);
    await visit(keys, 2_500);
    const binlogBytes = async () =>
      (await mysql.query('SHOW BINARY LOGS')).reduce((sum, file) => sum + +file.File_size, 0);
    const before = await binlogBytes();
    for (let round = 0; round < 5; round++) await visit(keys, 4);
    const bytes = (await binlogBytes()) - before;
    expect(bytes).toBeGreaterThan(0);
    expect(bytes / (5 * keys.length * 4)).toBeLessThan(240);
    await expectToSurviveWipe('popular 9');
  });

  it('is emptied when it outgrows its snapshot, and loses no visitor', async () => {
    const lengths: number[] = [];
    for (const visitors of [10, 5, 5, 5, 5]) {
      await visit(['growing'], visitors);
      lengths.push((await journalOf('growing')).length);
    }
    expect(lengths).toEqual([0, 1, 2, 0, 1]);
    expect(await visitorsOf('growing')).toBe(30);
    await expectToSurviveWipe('growing');
  });

  it('has the visitors of two instances that checkpoint at once', async () => {
    await visit(['shared'], 60);
    for (let round = 0; round < 10; round++) {
      await times(4, (index) =>
        [a, b][index % 2].counters.addVisit(visits, 'shared', nextVisitor++),
      );
      await settle();
    }
    expect(await journalOf('shared')).toHaveLength(20);
    await expectToSurviveWipe('shared');
  });

  it('is kept if the checkpoint that empties it does not commit', async () => {
    await visit(['undone'], 10);
    await visit(['undone'], 5);
    const held = mysqlLink.holdReplyTo(`DELETE FROM ${JOURNAL}`);
    const visited = visit(['undone'], 20);
    await held;
    mysqlLink.cut();
    await redis.call('FLUSHALL');
    await b.settle();
    expect(await journalOf('undone')).toHaveLength(1);
    mysqlLink.heal();
    await visited;
    await settle();
    expect(await visitorsOf('undone')).toBe(35);
    await expectToSurviveWipe('undone');
  });

  it('is replayed to a Redis that is restored from before it', async () => {
    await visit(['rolled back'], 20);
    await redis.call('SAVE');
    await visit(['rolled back'], 5);
    expect(await journalOf('rolled back')).toHaveLength(1);
    await redis.kill();
    await redis.start();
    await settle();
    expect(await visitorsOf('rolled back')).toBe(25);
  });

  it('is reloaded across pages, and again if a sketch is lost between two pages', async () => {
    const rows = Array.from({ length: 3_500 }, (_, at) => [at + 1, String(at).padStart(10, '0')]);
    await mysql.query(`INSERT INTO ${JOURNAL} VALUES ?`, [
      rows.map((row) => ['visits', 'long', ...row]),
    ]);
    // With `b` closed, `a` must do the reload, which is paused after the journal's first page.
    await b.app.close();
    const held = mysqlLink.holdReplyTo(/ends_at > [1-9]/);
    await redis.call('FLUSHALL');
    const settled = a.settle();
    const release = await held;
    expect(await redis.call('DEL', `${PREFIX}:sketch:visits:long`)).toBe(1);
    release();
    await settled;
    b = await startCounting({ mysql, redis });
    expect(Math.abs((await visitorsOf('long')) - 3_500)).toBeLessThan(100);
  });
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
