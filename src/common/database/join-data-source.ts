// Makes a data source, and every manager and repository of it that has no query runner of its own,
// use the transaction in scope. It rests on TypeORM's internals, which test/database pins down.
import { type DataSource, EntityManager, type QueryRunner } from 'typeorm';
import { type Isolation, type ManagerWork, PERSISTING, type Place } from './transaction.js';

export interface Joinable {
  readonly current: Place | undefined;
  begin(isolation: Isolation, work: ManagerWork): Promise<unknown>;
  persist(work: ManagerWork): Promise<unknown>;
  detached<T>(work: () => T): T;
}

type Method = (...args: unknown[]) => unknown;
type Persist = (...args: unknown[]) => Promise<unknown>;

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
 * On the prototype, since a custom repository may have made its own manager before the data source
 * was joined. The managers of other data sources behave as before.
 */
function letManagersJoin(): void {
  Object.defineProperty(EntityManager.prototype, 'queryRunner', {
    configurable: true,
    get(this: EntityManager) {
      return runnerOf(joined.get(this.dataSource));
    },
    set(this: EntityManager, value: QueryRunner) {
      const plain = { configurable: true, enumerable: true, writable: true };
      Object.defineProperty(this, 'queryRunner', { ...plain, value });
    },
  });

  // A repository keeps the runner that was current when it was made, for ever.
  for (const name of ['getRepository', 'getTreeRepository'] as const) {
    around(name, (original, transactions) => transactions.detached(original));
  }

  around('transaction', (_, transactions, [first, second]) => {
    const [isolation, work] = typeof first === 'function' ? [undefined, first] : [first, second];
    const { current } = transactions;
    return current
      ? current.transaction.nest(work as ManagerWork, current.unit)
      : transactions.begin(isolation as Isolation, work as ManagerWork);
  });

  for (const name of PERSISTING) {
    around(name, (original, transactions, args, dataSource) => {
      const call = original as () => Promise<unknown>;
      if (transactions.current) return transactions.current.unit.include(call);
      if (!hasListeners(dataSource)) return call();
      return transactions.persist((manager) => (manager[name] as Persist).apply(manager, args));
    });
  }
}

/** With none, no code of the app's runs inside a `save`. */
function hasListeners({ subscribers, entityMetadatas }: DataSource): boolean {
  return subscribers.length > 0 || entityMetadatas.some(({ listeners }) => listeners.length > 0);
}

function runnerOf(transactions: Joinable | undefined): QueryRunner | undefined {
  return transactions?.current?.transaction.runner;
}

/** Replaces a method for the managers that join. */
function around(
  name: keyof EntityManager,
  replacement: (
    original: () => unknown,
    transactions: Joinable,
    args: unknown[],
    dataSource: DataSource,
  ) => unknown,
): void {
  const method = Reflect.get(EntityManager.prototype, name) as Method;
  Reflect.set(EntityManager.prototype, name, function (this: EntityManager, ...args: unknown[]) {
    const transactions = !Object.hasOwn(this, 'queryRunner') && joined.get(this.dataSource);
    const original = () => method.apply(this, args);
    return transactions ? replacement(original, transactions, args, this.dataSource) : original();
  });
}
