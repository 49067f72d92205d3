// Makes a data source use the current transaction, and likewise each of its managers and
// repositories that has no query runner of its own. This relies on TypeORM's internals, which
// self-test.ts checks.
import { type DataSource, EntityManager, type QueryRunner } from 'typeorm';
import type { Isolation } from '../../database/index.js';
import { dataSourceOf } from '../versions.js';
import type { AsyncMethod } from './replacements.js';
import { type ManagerWork, PERSIST_METHODS, type Position } from './watched-transaction.js';

export interface Joinable {
  /** Set only inside a decorated method. */
  readonly current: Position | undefined;
  record(work: ManagerWork, isolation?: Isolation): Promise<unknown>;
  recordOn(runner: QueryRunner, work: () => Promise<unknown>): Promise<unknown>;
  keepingContextPrivate(work: () => Promise<unknown>): Promise<unknown>;
  detached<T>(work: () => T): T;
}

type Method = (...args: unknown[]) => unknown;

const joined = new WeakMap<DataSource, Joinable>();
let managersCanJoin = false;

export function joinDataSource(dataSource: DataSource, transactions: Joinable): void {
  joined.set(dataSource, transactions);
  if (!managersCanJoin) letManagersJoin();
  managersCanJoin = true;

  const runner = () => runnerOf(transactions);
  const query = dataSource.query.bind(dataSource) as Method;
  const build = dataSource.createQueryBuilder.bind(dataSource) as Method;
  Object.assign(dataSource, {
    query: (sql: string, parameters: unknown, given?: QueryRunner) =>
      query(sql, parameters, given ?? runner()),
    createQueryBuilder: (entityOrRunner: unknown, alias?: string, given?: QueryRunner) =>
      alias ? build(entityOrRunner, alias, given ?? runner()) : build(entityOrRunner ?? runner()),
  });
}

/**
 * Patches the prototype, because a custom repository may have created its manager before Breakwater
 * saw the data source. The managers of other data sources behave as before.
 */
function letManagersJoin(): void {
  Object.defineProperty(EntityManager.prototype, 'queryRunner', {
    configurable: true,
    get(this: EntityManager) {
      return runnerOf(joined.get(dataSourceOf(this)));
    },
    set(this: EntityManager, value: QueryRunner) {
      const plain = { configurable: true, enumerable: true, writable: true };
      Object.defineProperty(this, 'queryRunner', { ...plain, value });
    },
  });

  // TypeORM caches a repository along with the manager's query runner at that moment. So create it
  // outside the transaction, or it would stay bound to a runner that has been released.
  for (const name of ['getRepository', 'getTreeRepository'] as const) {
    around(name, (original, { transactions, own }) =>
      own ? original() : transactions.detached(original),
    );
  }

  around('transaction', (original, { transactions, own, args }) =>
    transactions.keepingContextPrivate(() => {
      const { current } = transactions;
      if (own) return transactions.recordOn(own, original);
      if (current) return current.transaction.runNested(args, current.unit);
      const isolation = typeof args[0] === 'string' ? (args[0] as Isolation) : undefined;
      return transactions.record(calling('transaction', args), isolation);
    }),
  );

  for (const name of PERSIST_METHODS) {
    around(name, (original, { transactions, own, args, dataSource }) => {
      if (!own && transactions.current) return transactions.current.unit.include(original);
      if (!hasListeners(dataSource)) return original();
      return own ? transactions.recordOn(own, original) : transactions.record(calling(name, args));
    });
  }
}

function calling(name: keyof EntityManager, args: unknown[]): ManagerWork {
  return (manager) => (Reflect.get(manager, name) as AsyncMethod).apply(manager, args);
}

/**
 * Without subscribers or entity listeners, a `save` runs none of the host app's code. No decorated
 * method can then be called inside it, so its transaction need not be recorded.
 */
function hasListeners({ subscribers, entityMetadatas }: DataSource): boolean {
  return subscribers.length > 0 || entityMetadatas.some(({ listeners }) => listeners.length > 0);
}

function runnerOf(transactions: Joinable | undefined): QueryRunner | undefined {
  return transactions?.current?.transaction.runner;
}

interface ManagerCall {
  readonly transactions: Joinable;
  readonly dataSource: DataSource;
  /** The manager's own query runner, if it was made for one. */
  readonly own: QueryRunner | undefined;
  readonly args: unknown[];
}

/**
 * Wraps a method of EntityManager. The wrapper applies only to data sources that Breakwater uses.
 */
function around(
  name: keyof EntityManager,
  replacement: (original: () => Promise<unknown>, call: ManagerCall) => unknown,
): void {
  const method = Reflect.get(EntityManager.prototype, name) as AsyncMethod;
  Reflect.set(EntityManager.prototype, name, function (this: EntityManager, ...args: unknown[]) {
    const dataSource = dataSourceOf(this);
    const transactions = joined.get(dataSource);
    const original = () => method.apply(this, args);
    if (!transactions) return original();
    const own = Object.hasOwn(this, 'queryRunner') ? this.queryRunner : undefined;
    return replacement(original, { transactions, dataSource, own, args });
  });
}
