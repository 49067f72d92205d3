import {
  startMysql,
  startRedisCluster,
  startRedisSentinel,
  stopAll,
  until,
} from '../support/index.js';
import {
  CREATE_NOTES,
  idsOf,
  MANUAL,
  note,
  notes,
  startNotes,
  stopNotesApps,
  storedIds,
  streamOf,
} from './notes-app.js';

const FAILOVER = { timeout: 40_000 };

let mysql;
let starting;
beforeAll(async () => {
  starting = { Sentinel: startRedisSentinel(), Cluster: startRedisCluster() };
  mysql = await startMysql();
  await mysql.query(CREATE_NOTES);
  await Promise.all(Object.values(starting));
});
afterEach(async () => {
  await stopNotesApps();
  await mysql.query('DELETE FROM notes');
});
afterAll(async () => stopAll(mysql, await Promise.all(Object.values(starting))));

async function startOn(redis, name?: string) {
  const app = await startNotes({ mysql, redis, name, ...MANUAL });
  await app.untilHealth('up');
  return app;
}

it('spreads over every master of a Cluster, and drains them all in one INSERT', async () => {
  const redis = await starting.Cluster;
  const app = await startOn(redis);
  await app.appendAll(notes(1_000));
  for (const master of await redis.masters()) {
    expect((await master.call('KEYS', `*:${app.name}:*:entries`)).length).toBeGreaterThanOrEqual(5);
  }
  expect(await app.writes.unstoredOf(app.buffer, 7)).toHaveLength(10);
  await app.settle();
  expect(app.batches.map((batch) => batch.length)).toEqual([1_000]);
});

it('accepts nothing into a live master once one of its two replicas has been promoted', async () => {
  const redis = await starting.Sentinel;
  const app = await startOn(redis);
  expect(await app.append(note(1))).toBe('pending');

  // The first step of SENTINEL FAILOVER. The other replica goes on acknowledging the old master.
  const master = await redis.master();
  const promoted = redis.nodes.find((node) => node !== master);
  await promoted.call('REPLICAOF', 'NO', 'ONE');
  try {
    expect(await app.append(note(2))).toBe('stored');
    await until(() => app.health().detail?.includes('left'));
    expect(await app.append(note(3))).toBe('stored');
  } finally {
    await promoted.call('REPLICAOF', '127.0.0.1', master.port);
  }
  await app.untilHealth('up');
});

describe.each(['Sentinel', 'Cluster'])('on %s', (topology) => {
  it('accepts nothing into Redis that no replica has, not even a repeat', async () => {
    const redis = await starting[topology];
    const app = await startOn(redis);
    const twin = await startOn(redis, app.name);
    expect(await app.append(note(1))).toBe('pending');

    // Unlike a freeze, this keeps them answering pings, so no failover begins.
    const masters = await redis.masters();
    const replicas = redis.nodes.filter((node) => !masters.includes(node));
    await Promise.all(replicas.map((node) => node.call('CLIENT', 'PAUSE', 10_000, 'WRITE')));
    try {
      expect(await app.append(note(2))).toBe('stored');
      expect(await twin.append(note(2))).toBe('stored');
      expect(twin.health().detail).toContain('replicas');
    } finally {
      await Promise.all(replicas.map((node) => node.call('CLIENT', 'UNPAUSE')));
    }
  });

  it('loses nothing when a master is killed in mid-run, and buffers again afterwards', async () => {
    const redis = await starting[topology];
    const app = await startOn(redis);
    let next = 1;
    let isSending = true;
    const senders = Array.from({ length: 20 }, async () => {
      while (isSending) await app.append(note(next++));
    });
    const buffered = () => app.metric('buffer_appends_total', { path: 'buffered' });
    await until(async () => (await buffered())! > 1_000, FAILOVER);
    const master = await redis.master(streamOf(app.name));
    await master.kill();
    const sentBefore = next;
    await until(() => next > sentBefore + 500, FAILOVER);
    isSending = false;
    await Promise.all(senders);

    await until(async () => (await redis.master(streamOf(app.name))) !== master, FAILOVER);
    const statuses = await until(() => Promise.all(notes(next - 1).map(app.status)), FAILOVER);
    expect(new Set(statuses)).toEqual(new Set(['pending', 'stored']));
    await app.settle();
    expect(await storedIds(mysql)).toEqual(idsOf(notes(next - 1)));

    // On Cluster the promoted node has no replica until the old master is back.
    await master.start();
    await until(async () => {
      const outcomes = await app.appendAll(notes(100));
      return outcomes.every((outcome) => outcome === 'pending');
    }, FAILOVER);
  }, 120_000);
});
