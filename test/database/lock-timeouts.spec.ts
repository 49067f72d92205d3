import { Database } from '../../src/index.js';
import { startApp } from '../support/app.js';
import { START_TIMEOUT_MS, startMysql, startRedis, stopAll } from '../support/index.js';
import { NOTES_TABLE } from './notes.js';

it.each([
  ['only the statement', 'OFF', 'committed', [1, 2, 3]],
  ['the whole transaction', 'ON', 'unavailable', [1]],
])(
  'follows a server that undoes %s after a lock timeout that is caught',
  async (_, setting, outcome, ids) => {
    const mysql = await startMysql({ args: [`--innodb-rollback-on-timeout=${setting}`] });
    const redis = await startRedis();
    await mysql.query(`${NOTES_TABLE}; INSERT INTO notes (id) VALUES (1)`);
    const app = await startApp({ mysql, redis, breakwater: { guardedPoolSize: 1 } });
    const holder = await mysql.connect();
    try {
      await holder.query('BEGIN; UPDATE notes SET value = 1 WHERE id = 1');
      const database = app.get(Database);
      const work = async () => {
        await database.execute('SET innodb_lock_wait_timeout = 1');
        await database.execute('INSERT INTO notes (id) VALUES (2)');
        await database.execute('UPDATE notes SET value = 2 WHERE id = 1').catch(() => {});
        await database.execute('INSERT INTO notes (id) VALUES (3)');
        return 'committed';
      };
      expect(await database.transaction(work).catch(({ code }) => code)).toBe(outcome);
      expect((await mysql.query('SELECT id FROM notes')).map(({ id }) => id)).toEqual(ids);
    } finally {
      await Promise.all([holder.end(), app.close()]).finally(() => stopAll(mysql, redis));
    }
  },
  START_TIMEOUT_MS,
);
