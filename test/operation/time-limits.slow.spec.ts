import { once } from 'node:events';
import { connect } from 'node:net';
import { Database, UnavailableError } from '../../src/index.js';
import { RedisConnections } from '../../src/common/redis/index.js';
import { ENDLESS } from '../database/endless.js';
import {
  startInstance,
  startLink,
  startRedisSentinel,
  stopAll,
  until,
  useServers,
} from '../support/index.js';
import { CREATE_NOTES, note, startNotes, stopNotesApps } from '../write-buffer/notes-app.js';

// One test for each field of `TimeLimits`, at its real value. Other files replace them. Only the
// least time is checked, since a busy machine can add to it but never take from it.
const servers = useServers({ sharedMysql: true });
const started: { stop(): Promise<void> }[] = [];

beforeAll(() => servers.mysql.query(CREATE_NOTES));
afterEach(async () => {
  await stopNotesApps();
  await stopAll(started.splice(0));
});

async function takingAtLeast<T>(milliseconds: number, work: () => Promise<T>): Promise<T> {
  const began = performance.now();
  const result = await work();
  // Timers count whole milliseconds, from the start of the event loop's turn.
  expect(performance.now() - began).toBeGreaterThan(0.9 * milliseconds);
  return result;
}

it('gives a statement 4 s', async () => {
  const { app } = await startNotes({ ...servers, breakwater: { guardedPoolSize: 1 } });
  const endless = () => app.get(Database).query(ENDLESS);
  const error = await takingAtLeast(4_000, () => endless().catch((error) => error));
  expect(error).toBeInstanceOf(UnavailableError);
  expect(error.cause.message).toMatch(/interrupted/);
});

it('gives a Redis command 1 s', async () => {
  const link = await startLink(servers.redis);
  started.push(link);
  const { app } = await startNotes({ ...servers, redis: link });
  const ping = () => app.get(RedisConnections).main.run((client) => client.ping());
  const error = await takingAtLeast(1_000, () => {
    link.stall();
    return ping().catch((error) => error);
  });
  expect(error).toBeInstanceOf(UnavailableError);
  link.heal();
});

it("gives Redis's replicas 500 ms, and then writes to MySQL", async () => {
  const redis = await startRedisSentinel();
  started.push(redis);
  const notes = await startNotes({ ...servers, redis });
  await notes.untilHealth('up');
  await redis.nodes[1].call('CLIENT', 'PAUSE', 10_000, 'WRITE');
  expect(await takingAtLeast(500, () => notes.append(note(1)))).toBe('stored');
});

it('checks once a second that Redis is durable', async () => {
  const notes = await startNotes(servers);
  const untilSeen = async (appendfsync, status) => {
    await servers.redis.call('CONFIG', 'SET', 'appendfsync', appendfsync);
    await until(() => notes.health().status === status);
  };
  // Three checks have two intervals between them, of which a late first check can shorten one.
  await takingAtLeast(1_000, async () => {
    await untilSeen('everysec', 'off');
    await untilSeen('always', 'up');
    await untilSeen('everysec', 'off');
  });
  await untilSeen('always', 'up');
});

it('gives a stalled client 6 s at SIGTERM, and then exits', async () => {
  const instance = await startInstance(servers);
  started.push(instance);
  const stalled = connect(instance.port, '127.0.0.1').on('error', () => {});
  await once(stalled, 'connect');
  stalled.write('GET /health/live HTTP/1.1\r\n');
  // By the time that it has answered this, the instance has read the unfinished request.
  await instance.api.get('/health/live');
  expect(await takingAtLeast(6_000, () => instance.terminate())).toBe(0);
});
