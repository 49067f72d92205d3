import { ActiveWriters } from '../../src/common/counting/active-writers.js';
import { Database, defineCounter } from '../../src/index.js';
import {
  type Counting,
  firstKnown,
  startCounting,
  storedTotal,
  times,
} from '../counting/counting-app.js';
import { startLink, useServers } from '../support/index.js';

const hits = defineCounter({ name: 'hits', ranked: true });

let a: Counting;
/** It reaches Redis through the link. */
let b: Counting;
let link;

afterAll(async () => {
  await Promise.all([a.app.close(), b.app.close()]);
  await link.stop();
});
const servers = useServers({ topology: 'single', sharedMysql: true });
beforeAll(async () => {
  link = await startLink(servers.redis);
  a = await startCounting(servers);
  b = await startCounting({ mysql: servers.mysql, redis: link });
});

const settle = () => Promise.all([a.settle(), b.settle()]);
/** Enough visitors to start a sketch. */
const visit = ({ counters }: Counting, key: string) =>
  times(300, (visitor) => counters.addVisit(hits, key, visitor));

async function expectNoTraceOf(key: string) {
  const { mysql, redis } = servers;
  for (const period of ['day', 'all'] as const) {
    const top = await firstKnown(() => a.counters.top(hits, { period }));
    expect(top.map((ranked) => ranked.key)).not.toContain(key);
  }
  expect(await a.counters.visitors(hits, key)).toBe(0);
  expect(await redis.call('KEYS', `*:${key}`)).toEqual([]);
  for (const table of ['totals', 'visitors', 'visitor_journal']) {
    const sql = `SELECT name FROM breakwater_counter_${table} WHERE item = ?`;
    expect(await mysql.query(sql, [key])).toEqual([]);
  }
}

async function remove(key: string) {
  await a.counters.remove(hits, [key]);
  await a.settle();
}

it('removes the only key of a counter, and does not take its empty sets for a loss', async () => {
  await visit(a, 'only');
  await settle();
  await a.counters.addVisit(hits, 'only', 'in the journal');
  await settle();
  const reloads = async () =>
    (await a.metric('counter_seeds_total')) + (await b.metric('counter_seeds_total'));
  const before = await reloads();
  await remove('only');
  await expectNoTraceOf('only');
  await visit(a, 'only');
  await visit(a, 'kept');
  await settle();
  await expectNoTraceOf('only');
  expect(await a.counters.total(hits, 'kept')).toBe(300);
  expect(await reloads()).toBe(before);
});

it('drops what another instance had flushed but not checkpointed, also after a reload', async () => {
  await visit(b, 'flushed');
  await b.app.get(ActiveWriters).flush();
  await remove('flushed');
  await settle();
  await expectNoTraceOf('flushed');

  await servers.redis.call('FLUSHALL');
  await visit(b, 'flushed');
  await settle();
  await expectNoTraceOf('flushed');
  expect(await a.counters.total(hits, 'kept')).toBe(300);
});

it('drops what was only in the log of an instance that could not reach Redis', async () => {
  link.cut();
  await visit(b, 'logged');
  await remove('logged');
  link.heal();
  await settle();
  await expectNoTraceOf('logged');
});

it('finishes a removal that was made without Redis', async () => {
  await visit(b, 'offline');
  await settle();
  link.cut();
  await b.counters.remove(hits, ['offline']);
  await a.settle();
  await expectNoTraceOf('offline');
  link.heal();
});

it('keeps a key whose removal is rolled back', async () => {
  const removing = a.app.get(Database).transaction(async () => {
    await a.counters.remove(hits, ['kept']);
    throw new Error('Undone');
  });
  await expect(removing).rejects.toThrow('Undone');
  await settle();
  expect(await storedTotal(servers.mysql, 'hits', 'kept')).toBe(300);
});
