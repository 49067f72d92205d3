import { defineCounter, definePresence } from '../../src/index.js';
import {
  startAll,
  startMysql,
  startRedisCluster,
  startRedisSentinel,
  stopAll,
} from '../support/index.js';
import { firstKnown, startCounting, storedTotal, times } from './counting-app.js';

const hits = defineCounter({ name: 'hits', exact: true, ranked: true });
const users = definePresence({ name: 'users' });

let mysql, sentinel, cluster;

beforeAll(async () => {
  [mysql, sentinel, cluster] = await startAll<any>([
    startMysql(),
    startRedisSentinel(),
    startRedisCluster(),
  ]);
}, 120_000);
afterAll(() => stopAll(mysql, sentinel, cluster));

/** Counts on two instances, partly while the replicas are cut off, and then kills the master. */
async function failOver(redis, { url, afterCheckpoint }) {
  const a = await startCounting({ mysql: { url }, redis });
  const b = await startCounting({ mysql: { url }, redis });
  const visit = (from) => times(600, (n) => [a, b][n % 2].counters.addVisit(hits, 1, from + n));
  try {
    await times(3, (id) => a.presences.mark(users, id * 1e9));
    expect(await b.presences.online(users)).toMatchObject({ count: 3 });
    await visit(0);
    await Promise.all([a.settle(), b.settle()]);

    const master = await redis.master('{counters}');
    const others = redis.nodes.filter((node) => node !== master);
    const setAuth = (password) =>
      Promise.all(others.map((node) => node.call('CONFIG', 'SET', 'masterauth', password)));
    await setAuth('wrong');
    await master.call('CLIENT', 'KILL', 'TYPE', 'replica');
    await visit(600);
    if (afterCheckpoint) await a.settle();
    const visitors = await a.counters.visitors(hits, 1);
    await master.kill();
    await setAuth(master.password);

    expect(await firstKnown(() => b.counters.top(hits))).toEqual([{ key: '1', total: 1_200 }]);
    expect(await firstKnown(() => a.counters.visitors(hits, 1))).toBe(visitors);
    await Promise.all([a.settle(), b.settle()]);
  } finally {
    await Promise.all([a.app.close(), b.app.close()]);
  }
}

it('loses nothing when Sentinel promotes a replica that lacks the last flushes', async () => {
  await failOver(sentinel, { url: mysql.url, afterCheckpoint: false });
  expect(await storedTotal(mysql, 'hits', 1)).toBe(1_200);
});

it('loses nothing when a Cluster promotes a replica that lacks the last checkpoint', async () => {
  await failOver(cluster, { url: await mysql.createDatabase(), afterCheckpoint: true });
});
