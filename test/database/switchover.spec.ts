import { Injectable } from '@nestjs/common';
import { DatabaseAdapter } from '../../src/common/database/index.js';
import { CachedRead, defineCache, Health } from '../../src/index.js';
import { startApp } from '../support/app.js';
import {
  START_TIMEOUT_MS,
  startLink,
  startMysqlReplica,
  stopAll,
  until,
  useServers,
} from '../support/index.js';
import { CachedNotes, Note, NOTES_TABLE } from './notes.js';

/** So that the binlog is followed, on connections of its own. */
@Injectable()
class Followed {
  @CachedRead(defineCache<number, number>({ name: 'note', table: { name: 'notes', key: 'id' } }))
  async read(id: number): Promise<number | null> {
    return id;
  }
}

const servers = useServers();
let primary, successor, link, app;

beforeAll(async () => {
  await servers.mysql.query(NOTES_TABLE);
  primary = servers.mysql;
  successor = await startMysqlReplica(servers.mysql);
  link = await startLink(servers.mysql);
  app = await startApp({
    ...servers,
    mysql: link,
    breakwater: { guardedPoolSize: 2 },
    entities: [Note],
    providers: [CachedNotes, Followed],
  });
}, START_TIMEOUT_MS);
afterAll(() => app.close().finally(() => stopAll(link, successor)));

it('leaves a primary that was made read-only for the one that its address now leads to', async () => {
  const [old, cached] = [servers.mysql, app.get(CachedNotes)];
  const storedValue = async () =>
    (await successor.query('SELECT value FROM notes WHERE id = 1'))[0]?.value;
  await old.query('INSERT INTO notes VALUES (1, 1)');
  await until(async () => (await storedValue()) === 1);
  await until(() =>
    ['cache', 'binlog'].every((it) => app.get(Health).report()[it].status === 'up'),
  );
  expect(await cached.read(1)).toBe(1);

  const noticed = new Promise((resolve) => app.get(DatabaseAdapter).onSwitchover(resolve));
  await old.query('SET GLOBAL read_only = ON');
  await successor.query('STOP REPLICA; SET GLOBAL read_only = OFF; UPDATE notes SET value = 2');
  link.redirect((primary = successor));
  await noticed;

  // Nothing has evicted it, so left alone it would stay for half an hour.
  await until(async () => (await cached.read(1)) === 2);
  await cached.write(1, () => cached.notes.update(1, { value: 3 }));
  expect([await storedValue(), await cached.read(1)]).toEqual([3, 3]);
  await until(() => isFollowed(successor));
});

it('says that the primary is read-only, and shares nothing that it reads there', async () => {
  const [cached, health] = [app.get(CachedNotes), app.get(Health)];
  await primary.query('INSERT INTO notes VALUES (2, 1)');
  await until(() => health.report().cache.status === 'up');
  await primary.query('SET GLOBAL read_only = ON');
  await until(() => health.report().mysql.detail === 'read-only');
  expect(await cached.read(2)).toBe(1);
  await primary.query('UPDATE notes SET value = 2 WHERE id = 2');
  expect(await cached.read(2)).toBe(2);
});

async function isFollowed(mysql) {
  const sessions = await mysql.query('SHOW PROCESSLIST');
  return sessions.some(({ Command }) => Command.startsWith('Binlog Dump'));
}
