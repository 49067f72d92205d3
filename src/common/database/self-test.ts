import { randomInt } from 'node:crypto';
import { type DataSource, Repository } from 'typeorm';
import type { Database } from './database.js';

const TABLE = 'breakwater_replica_beat';

/**
 * Transactions rest on patches of TypeORM and on the app's own version of mysql2. If one stopped
 * working, writes would escape a rollback and caches would never be evicted, with no error.
 */
export async function testTransactions(database: Database, dataSource: DataSource): Promise<void> {
  const repository = new Repository<object>(TABLE, dataSource.manager);
  await testJoining(database, repository);
  await testHook('a decorator', (work) => database.transaction(work), database);
  await testHook('the app', (work) => dataSource.transaction(work), database);
  if (!database.isReadOnly) await testRollback(database, repository);
}

function testJoining(database: Database, repository: Repository<object>): Promise<void> {
  return database.transaction(async () => {
    const runner = repository.manager.queryRunner;
    check(runner?.isTransactionActive === true, 'a repository did not join a transaction');
    const sql = 'SELECT CONNECTION_ID() AS id';
    const [own] = (await runner.query(sql)) as { id: unknown }[];
    const [joined] = await repository.query<{ id: unknown }[]>(sql);
    check(joined?.id === own?.id, "a repository's query did not join a transaction");
  });
}

async function testRollback(database: Database, repository: Repository<object>): Promise<void> {
  // The table's one real row has the id 1.
  const row = { id: randomInt(2, 256), beat: randomInt(2 ** 47) };
  const undo = new Error('undo');
  const { manager } = repository;
  const insert = () => manager.createQueryBuilder().insert().into(TABLE).values(row).execute();
  // Thrown outside the joined work, whose failure would keep AsyncLocalStorage enabled for seconds.
  const writing = manager.transaction(async () => {
    await database.transaction(insert);
    throw undo;
  });
  await writing.catch((error: unknown) => {
    if (error !== undo) throw error;
  });
  const sql = `DELETE FROM ${TABLE} WHERE id = ? AND beat = ?`;
  const { affectedRows } = await database.execute(sql, [row.id, row.beat]);
  check(affectedRows === 0, "a rollback did not undo a repository's write");
}

async function testHook(
  opener: string,
  transaction: (work: () => Promise<void>) => Promise<void>,
  database: Database,
): Promise<void> {
  let hasRun = false;
  const hook = () => Promise.resolve(void (hasRun = true));
  await transaction(async () => {
    if (database.inTransaction) database.afterCommit(hook);
    await database.query('SELECT 1');
  });
  check(hasRun, `no hook ran after the commit of a transaction that ${opener} had opened`);
}

function check(isRight: boolean, fault: string): asserts isRight {
  if (isRight) return;
  throw new Error(
    `Breakwater's self-test failed: ${fault}. Make sure that the app has one copy of TypeORM, in ` +
      'a version that Breakwater supports, and that no other library replaces its transactions.',
  );
}
