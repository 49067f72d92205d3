import { createConnection } from 'mysql2/promise';
import { borrowMysql, mysqlOfThisWorker } from '../support/index.js';

const borrow = () => borrowMysql(mysqlOfThisWorker());
const connectAsApp = ({ url }) => createConnection({ uri: url, allowPublicKeyRetrieval: true });

it("shows a borrower none of the last one's tables, locks and sessions, and locks its apps out", async () => {
  const last = await borrow();
  const extra = new URL(await last.createDatabase()).pathname.slice(1);
  const leftRunning = (await connectAsApp(last)).on('error', () => {});
  await leftRunning.query('CREATE TABLE left_behind (id INT PRIMARY KEY)');
  await leftRunning.query(`SELECT GET_LOCK('left behind', 0)`);
  await leftRunning.query('BEGIN');
  await leftRunning.query('INSERT INTO left_behind VALUES (1)');
  await last.stop();

  const next = await borrow();
  expect(await next.query('SHOW TABLES')).toEqual([]);
  expect(await next.query('SHOW DATABASES LIKE ?', [extra])).toEqual([]);
  expect(await next.query(`SELECT IS_FREE_LOCK('left behind') AS free`)).toEqual([{ free: 1 }]);
  await expect(leftRunning.query('SELECT 1')).rejects.toThrow();
  await expect(connectAsApp(last)).rejects.toThrow('Access denied');
  await (await connectAsApp(next)).end();
  await next.stop();
});

it('fails a borrower that leaves a setting changed, and restores the setting', async () => {
  const read = (mysql) => mysql.query('SELECT @@global.time_zone, @@global.max_connections');
  const last = await borrow();
  const before = await read(last);
  await last.query(`SET GLOBAL time_zone = '+08:00', GLOBAL max_connections = 77`);
  await expect(last.stop()).rejects.toThrow('may not change max_connections, time_zone');

  const next = await borrow();
  expect(await read(next)).toEqual(before);
  await next.stop();
});

it.each(['start', 'kill', 'terminate', 'freeze'])('refuses to %s it', async (action) => {
  const mysql = await borrow();
  await expect(mysql[action]()).rejects.toThrow('Leave out sharedMysql');
  await mysql.stop();
});
