import { PeriodicTasks } from '../../src/common/lifecycle/index.js';
import { DrainWatch } from '../../src/common/write-buffer/drain-watch.js';
import { until, useServers } from '../support/index.js';
import {
  CREATE_NOTES,
  MANUAL,
  note,
  notes,
  startNotes,
  stopNotesApps,
  storedIds,
  streamOf,
} from './notes-app.js';

const servers = useServers({ topology: 'single' });
const start = (options = {}) => startNotes({ ...servers, ...MANUAL, ...options });
const call = (...args) => servers.redis.call(...args);
const idAt = async (stream, place) => (await call('XRANGE', stream, '-', '+'))[place][0];

beforeAll(() => servers.mysql.query(CREATE_NOTES));
afterEach(async () => {
  jest.restoreAllMocks();
  await stopNotesApps();
  await servers.mysql.query('DELETE FROM notes');
});

it.each([
  ['XTRIM', (stream) => call('XTRIM', stream, 'MAXLEN', 1), [2, 3]],
  ['XDEL', async (stream) => call('XDEL', stream, await idAt(stream, 1)), [1, 2, 3]],
  ['DEL', (stream) => call('DEL', stream), [2]],
])(
  'forgets an entry that %s removed, and takes its item again',
  async (_, remove, storedAtLast) => {
    const app = await start();
    await app.appendAll(notes(3));
    const watching = jest.spyOn(DrainWatch.prototype, 'until');
    const waiting = app.writes.awaitDrain(app.buffer, note(2), '1h');
    await until(() => watching.mock.calls.length > 0);
    await remove(streamOf(app.name));

    await waiting;
    await app.writes.awaitDrain(app.buffer, note(2), '1h');
    expect(await app.status(note(2))).toBeUndefined();
    expect(await app.has(note(2))).toBe(false);
    expect(await app.writes.unstoredOf(app.buffer, 2)).toEqual([]);

    expect(await app.append(note(2))).toBe('pending');
    expect(await app.status(note(2))).toBe('pending');
    await app.settle();
    expect(await storedIds(servers.mysql)).toEqual(storedAtLast);
  },
);

it('drains the rest of a batch whose last entry is deleted while it is being stored', async () => {
  const app = await start();
  const stream = streamOf(app.name);
  await app.appendAll(notes(3));
  const last = await idAt(stream, 2);
  app.hooks.before = () => call('XDEL', stream, last);
  await app.settle();
  expect(await call('XLEN', stream)).toBe(0);
  expect(await app.status(note(3))).toBe('stored');
});

it('deletes the markers of removed entries in a periodic task, and no others', async () => {
  await call('FLUSHALL');
  const owner = ({ id }) => (id % 2 ? 'one with many' : id);
  const scheduling = jest.spyOn(PeriodicTasks.prototype, 'schedule');
  const app = await start({ owner, breakwater: { keyPrefix: 'a*' } });
  const prefix = `a*:buffer:${app.name}:{18}`;
  const ofAnotherApp = `ab:buffer:${app.name}:{18}:pending:1`;
  await call('HSET', ofAnotherApp, 1, '1-1');
  await app.appendAll(notes(3_000));
  await call('XTRIM', `${prefix}:entries`, 'MAXLEN', 2);

  const markers = () => call('KEYS', '*:pending:*');
  const place = scheduling.mock.calls.findIndex(([name]) => name.startsWith('Stale markers'));
  await until(async () => {
    await scheduling.mock.results[place]!.value.runNow();
    const many = await call('HLEN', `${prefix}:pending:one with many`);
    return many === 1 && (await markers()).length <= 3;
  });
  expect(await markers()).toContain(ofAnotherApp);
  expect(await Promise.all(notes(2, 2_999).map(app.status))).toEqual(['pending', 'pending']);
});
