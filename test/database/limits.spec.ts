import { Callers } from '../../src/common/resilience/index.js';
import { DatabaseAdapter } from '../../src/common/database/index.js';
import { UnavailableError } from '../../src/index.js';
import { startApp } from '../support/app.js';
import { latch, until, useServers } from '../support/index.js';
import { useTimeLimits } from '../support/time-limits.js';
import { ENDLESS } from './endless.js';

const servers = useServers();
let app, database: DatabaseAdapter;

beforeAll(async () => {
  await servers.mysql.query('CREATE TABLE marks (id INT PRIMARY KEY)');
  app = await startApp({ ...servers, breakwater: { guardedPoolSize: 1 } });
  database = app.get(DatabaseAdapter);
});
afterAll(() => app.close());

const one = async () => (await database.query('SELECT 1 AS one')).length === 1;
const outcome = (work) =>
  work.then(
    () => 'done',
    (error) => error.code,
  );

async function takeTheOnlyConnection() {
  const [taken, done] = [latch(), latch()];
  const finished = database.transaction(() => (taken.open(), done.opened));
  await taken.opened;
  return () => (done.open(), finished);
}

describe('with a limit of 1 s', () => {
  useTimeLimits({ statementSeconds: 1 });

  it('has the server end a statement that runs too long, and keeps the breaker closed', async () => {
    const hasty = await startApp({ ...servers, breakwater: { guardedPoolSize: 1 } });
    try {
      const database = hasty.get(DatabaseAdapter);
      const error = await database.query(ENDLESS).catch((error) => error);
      expect(error).toBeInstanceOf(UnavailableError);
      expect(error.cause.message).toMatch(/interrupted/);
      expect(await database.query('SELECT 1')).toHaveLength(1);
    } finally {
      await hasty.close();
    }
  });
});

it('queues a bounded amount of work, sheds the rest at once, and lets sweeps past', async () => {
  const release = await takeTheOnlyConnection();
  const calls = Array.from({ length: 1_050 }, () => outcome(one()));
  expect(await Promise.all(calls.slice(1_000))).toEqual(Array(50).fill('overloaded'));
  expect(await database.background(one)).toBe(true);
  await release();
  expect(await calls[0]).toBe('done');
  await Promise.all(calls);
});

it('does not start the statement of a caller who went while it was queued', async () => {
  const release = await takeTheOnlyConnection();
  const caller = { gone: false };
  const insert = app
    .get(Callers)
    .run(caller, () => database.execute('INSERT INTO marks VALUES (1)'));
  const result = outcome(insert);
  await new Promise(setImmediate);
  caller.gone = true;
  await release();
  expect(await result).toBe('deadline_exceeded');
  expect(await servers.mysql.query('SELECT * FROM marks')).toEqual([]);
});

it('keeps the breaker closed through refused statements and killed connections', async () => {
  for (let n = 0; n < 20; n++)
    await expect(database.query('SELECT nonsense')).rejects.toThrow(/nonsense/);
  const { username } = new URL(servers.mysql.url);
  const sessions = await servers.mysql.query(
    'SELECT id FROM information_schema.processlist WHERE user = ?',
    [username],
  );
  await Promise.allSettled(sessions.map(({ id }) => servers.mysql.query('KILL ?', [id])));
  await expect(until(() => !database.isUp, { timeout: 600, interval: 1 })).rejects.toThrow(
    'Not true',
  );
  expect(await one()).toBe(true);
});

it('says 503 on a session that is read-only, and does not keep it', async () => {
  const mark = () => outcome(database.execute('INSERT INTO marks VALUES (-1)'));
  await database.query('SET SESSION TRANSACTION READ ONLY');
  expect([await mark(), await mark()]).toEqual(['unavailable', 'done']);
  await database.execute('DELETE FROM marks');
});

it.each([
  ['frozen', 'freeze', 'thaw'],
  ['killed', 'kill', 'start'],
])('fails at once while the server is %s, and recovers by itself', async (_, fault, cure) => {
  await servers.mysql[fault]();
  await expect(one()).rejects.toBeInstanceOf(UnavailableError);
  await until(() => !database.isUp);
  const nextTurn = new Promise((resolve) => setImmediate(resolve, 'still waiting'));
  expect(await Promise.race([outcome(one()), nextTurn])).toBe('unavailable');
  await servers.mysql[cure]();
  await until(one);
});
