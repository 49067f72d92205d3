import { type DataSource, Repository } from 'typeorm';
import { type Database, errorNumberOf } from '../../database/index.js';

const CONNECTION_ID = 'CONNECTION_ID() AS id';
const NO_SUCH_SAVEPOINT = 1305;
const SAVEPOINT = 'SAVEPOINT breakwater_self_test';

/**
 * Transactions rely on patches of TypeORM, and on the host app's version of mysql2. If a patch
 * stopped working, writes would survive a rollback and caches would never be evicted, with no
 * error. This test writes no row, so it needs no table and also passes on a read-only server.
 */
export async function testTransactions(database: Database, dataSource: DataSource): Promise<void> {
  const repository = new Repository<object>('none', dataSource.manager);
  await testJoining(database, repository);
  await testHook('a decorator', (work) => database.transaction(work), database);
  await testHook('the app', (work) => dataSource.transaction(work), database);
  await testRollback(database, dataSource);
}

function testJoining(database: Database, repository: Repository<object>): Promise<void> {
  return database.transaction(async () => {
    const { manager } = repository;
    const runner = manager.queryRunner;
    check(runner?.isTransactionActive === true, 'a repository did not join a transaction');
    const [own] = (await runner.query(`SELECT ${CONNECTION_ID}`)) as { id: unknown }[];
    const [queried] = await repository.query<{ id: unknown }[]>(`SELECT ${CONNECTION_ID}`);
    check(queried?.id === own?.id, "a repository's query did not join a transaction");
    const builder = manager.createQueryBuilder().select(CONNECTION_ID).fromDummy();
    const built = await builder.getRawOne<{ id: unknown }>();
    check(built?.id === own?.id, 'a query builder did not join a transaction');
  });
}

/**
 * Checks that a repository's statement runs in the transaction that is rolled back. The statement
 * is a SAVEPOINT instead of a write: MySQL finds a savepoint only in the transaction that made it.
 */
async function testRollback(database: Database, dataSource: DataSource): Promise<void> {
  const undo = new Error('undo');
  let hasCommitted = false;
  // The error is thrown outside `database.transaction()`. A failure inside it would keep
  // AsyncLocalStorage enabled for LATE_WORK_MS, which slows every `await` in the process.
  const failing = dataSource.transaction(async (manager) => {
    await database.transaction(async () => {
      database.afterCommit(() => Promise.resolve(void (hasCommitted = true)));
      await dataSource.manager.query(SAVEPOINT);
    });
    await manager.query(`ROLLBACK TO ${SAVEPOINT}`).catch((error: unknown) => {
      const isFound = errorNumberOf(error) !== NO_SUCH_SAVEPOINT;
      check(isFound, "a rollback did not reach a repository's statement");
      throw error;
    });
    throw undo;
  });
  await failing.catch((error: unknown) => {
    if (error !== undo) throw error;
  });
  check(!hasCommitted, 'a transaction that failed was committed');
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
