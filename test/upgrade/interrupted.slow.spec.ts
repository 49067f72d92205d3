import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Fixture } from '../../scripts/upgrade/fixture.js';
import { addManyOrders } from '../../scripts/upgrade/many-orders.js';
import { ROOT, useServers } from '../support/index.js';
import { contentsOf, runMigrations, schemaOf, untilAlterWaits } from './migrating.js';
import { FIXTURES } from './support.js';

const servers = useServers({ topology: 'single' });

describe.each(FIXTURES)('migrating from $name', (fixture) => {
  it('ends with the schema of a new installation', async () => {
    const { mysql } = servers;
    await fixture.loadMysql(mysql);
    await runMigrations(mysql);
    const upgraded = await schemaOf(mysql);

    await mysql.query('DROP TABLE ??', [Object.keys(upgraded)]);
    await runMigrations(mysql);

    expect(upgraded).toEqual(await schemaOf(mysql));
  });

  it('ends with the same schema and rows, whichever statement it is stopped after', async () => {
    const { mysql } = servers;
    await fixture.loadMysql(mysql);
    const statements = await runMigrations(mysql);
    const uninterrupted = await contentsOf(mysql);

    for (const [index, last] of statements.entries()) {
      await fixture.loadMysql(mysql);
      expect((await runMigrations(mysql, { stopAfter: index + 1 })).at(-1)).toBe(last);
      await runMigrations(mysql);
      expect({ last, ...(await contentsOf(mysql)) }).toEqual({ last, ...uninterrupted });
    }
  }, 180_000);
});

describe('kill -9 during the ALTER of the orders', () => {
  let uninterrupted: Awaited<ReturnType<typeof contentsOf>>;

  async function load() {
    await new Fixture('0.1.0').loadMysql(servers.mysql);
    await addManyOrders(servers.mysql, 1_000);
  }

  /** An open read lets the ALTER copy the table, and keeps it from putting the copy in place. */
  async function startAlter() {
    await load();
    const reader = await servers.mysql.connect();
    await reader.query('BEGIN; SELECT 1 FROM orders LIMIT 1');
    const child = spawn(process.execPath, [`${ROOT}/dist/cli.js`, 'migrate'], {
      cwd: servers.mysql.dir,
      env: { DATABASE_URL: servers.mysql.url },
      stdio: 'ignore',
    });
    const exited = once(child, 'exit');
    await untilAlterWaits(servers.mysql, 'orders');
    return { child, exited, reader };
  }

  beforeAll(async () => {
    await load();
    await runMigrations(servers.mysql);
    uninterrupted = await contentsOf(servers.mysql);
  });

  it('of the migrating process is made good by the next run', async () => {
    const { child, exited, reader } = await startAlter();
    child.kill('SIGKILL');
    expect(await exited).toEqual([null, 'SIGKILL']);
    await reader.end();

    expect(await runMigrations(servers.mysql)).not.toEqual([]);
    expect(await contentsOf(servers.mysql)).toEqual(uninterrupted);
  });

  it('of MySQL is made good by the next run', async () => {
    const { exited } = await startAlter();
    await servers.mysql.kill();
    expect(await exited).toEqual([1, null]);
    await servers.mysql.start();

    expect(await runMigrations(servers.mysql)).not.toEqual([]);
    expect(await contentsOf(servers.mysql)).toEqual(uninterrupted);
  });
});
