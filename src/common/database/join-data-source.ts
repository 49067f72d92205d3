import type { DataSource, EntityManager, QueryRunner } from 'typeorm';
import type { Scope } from '../lifecycle/index.js';
import type { Isolation, Transaction } from './transaction.js';

type Begin = <T>(
  isolation: Isolation,
  work: (transaction: Transaction) => Promise<T>,
) => Promise<T>;
type Work = (manager: EntityManager) => Promise<unknown>;
type Method = (...args: unknown[]) => unknown;

/**
 * Makes this one data source, and the repositories that it hands out, use the transaction in
 * scope. It rests on TypeORM's internals, which test/database/transactions.spec.ts pins down.
 */
export function joinDataSource(
  dataSource: DataSource,
  scope: Scope<Transaction>,
  begin: Begin,
): void {
  const { manager } = dataSource;
  const runner = (): QueryRunner | undefined => scope.current?.runner;

  Object.defineProperty(manager, 'queryRunner', { get: runner, configurable: true });

  // A repository keeps the runner that was current when it was made, for ever.
  for (const name of ['getRepository', 'getTreeRepository']) {
    around(manager, name, (original, ...args) => scope.leave(() => original(...args)));
  }
  around(dataSource, 'query', (original, sql, parameters, given) =>
    original(sql, parameters, given ?? runner()),
  );
  around(dataSource, 'createQueryBuilder', (original, entityOrRunner, alias, given) =>
    alias
      ? original(entityOrRunner, alias, given ?? runner())
      : original(entityOrRunner ?? runner()),
  );

  manager.transaction = ((first: Isolation | Work, second: Work) => {
    const [isolation, work] = typeof first === 'function' ? [undefined, first] : [first, second];
    const nested = runner()?.manager;
    return nested ? nested.transaction(work) : begin(isolation, (own) => work(own.runner.manager));
  }) as EntityManager['transaction'];
}

function around(
  target: object,
  name: string,
  replacement: (original: Method, ...args: unknown[]) => unknown,
): void {
  const original = (Reflect.get(target, name) as Method).bind(target);
  Reflect.set(target, name, (...args: unknown[]) => replacement(original, ...args));
}
