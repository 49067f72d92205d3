import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate as endOfTurn } from 'node:timers/promises';
import { Logger } from '@nestjs/common';
import { Metrics } from '../../observability/index.js';
import { defineCache } from '../define-cache.js';
import { Catalog } from '../dependencies/catalog.js';
import { FollowedTables } from '../dependencies/followed-tables.js';
import { RowChanges } from './row-changes.js';

const posts = defineCache({ name: 'post', dependsOn: { 'posts.id': (_, id) => id } });
const columns = [{ name: 'id', kind: 'integer', isIndexed: true }] as const;
const WITH_POSTS = new Catalog({
  ...Catalog.EMPTY.data,
  tables: new Map([
    ['posts', { name: 'posts', columns, hasHiddenColumn: false, isTransactional: true }],
  ]),
});
const WITHOUT_POSTS = new Catalog(Catalog.EMPTY.data);

const insert = (id, rest = {}) => ({
  database: 'blog',
  table: 'posts',
  type: 'insert',
  data: { id },
  ...rest,
});
const ddl = (sql) => ({ database: 'blog', table: 'posts', type: 'table-alter', sql });

function setUp({ followed = new FollowedTables(), isStarted = true } = {}) {
  if (isStarted) {
    followed.fix([posts]);
    followed.catalog = WITH_POSTS;
  }
  const schema = { current: WITH_POSTS };
  const read = jest.fn(async () => (followed.catalog = schema.current));
  const evict = jest.fn(async (_eviction) => {});
  const metrics = new Metrics();
  const database = { name: 'blog', background: (work) => work() };
  const changes = new RowChanges(
    database as any,
    followed,
    { read } as any,
    { evict } as any,
    metrics,
  );
  const evicted = () => evict.mock.calls.map(([{ ids }]) => ids);
  const count = (outcome) =>
    metrics.counter({ name: 'cache_row_changes_total', help: '', labels: { outcome } }).value;
  return { changes, schema, read, evict, evicted, count };
}

let warn: jest.SpyInstance;
beforeEach(() => void (warn = jest.spyOn(Logger.prototype, 'warn').mockImplementation()));
afterEach(() => jest.restoreAllMocks());

it('shares one eviction among concurrent calls, and the next among those made meanwhile', async () => {
  const { changes, evict, evicted, count } = setUp();
  let finish;
  const begun = new Promise((begin) =>
    evict.mockImplementationOnce(() => new Promise((resolve) => begin((finish = resolve)))),
  );
  const calls = [changes.apply(insert(1)), changes.apply(insert(2)), changes.apply(insert(1))];
  await begun;
  for (const id of [3, 4]) {
    calls.push(changes.apply(insert(id)));
    await endOfTurn();
  }
  expect(count('applied')).toBe(0);
  finish();
  await Promise.all(calls);
  expect(evicted()).toEqual([
    ['change:posts', 'row:posts.id=1', 'row:posts.id=2'],
    ['change:posts', 'row:posts.id=3', 'row:posts.id=4'],
  ]);
  expect(count('applied')).toBe(5);
});

it("does not evict in a caller's context, where it would join that caller's transaction", async () => {
  const { changes, evict } = setUp();
  const context = new AsyncLocalStorage();
  const seen: unknown[] = [];
  evict.mockImplementation(async () => void seen.push(context.getStore()));
  await context.run('transaction', () => changes.apply(insert(1)));
  expect(seen).toEqual([undefined]);
});

it('rejects only the calls whose eviction was not stored, and evicts when they are repeated', async () => {
  const { changes, evict, evicted, count } = setUp();
  evict.mockRejectedValueOnce(new Error('MySQL is down'));
  const messages = [insert(1), 'broken', insert(1, { table: 'other' }), null];
  const results = await Promise.allSettled(messages.map((one) => changes.apply(one)));
  expect(results.map(({ status }) => status).join()).toBe('rejected,rejected,fulfilled,fulfilled');
  expect(['applied', 'unreadable', 'ignored'].map(count)).toEqual([0, 0, 2]);
  await changes.apply(insert(1));
  expect(evicted()[1]).toContain('row:posts.id=1');
});

it('resolves for a bad message, counts each, and logs one line without its content', async () => {
  const { changes, evicted, count } = setUp();
  for (const text of ['secret 1', 'secret 2']) await changes.apply(text);
  expect(evicted()).toEqual([['table:posts'], ['table:posts']]);
  expect(count('unreadable')).toBe(2);
  expect(warn.mock.calls).toEqual([[expect.stringContaining('it is not JSON')]]);
  expect(warn.mock.calls[0][0]).not.toContain('secret');
});

it("ignores another database, with one warning, unless it is given as the app's", async () => {
  const { changes, evicted } = setUp();
  await changes.apply(insert(1, { database: 'live', table: 'other' }));
  expect(warn).not.toHaveBeenCalled();
  for (const id of [1, 2]) await changes.apply(insert(id, { database: 'live' }));
  expect(warn).toHaveBeenCalledTimes(1);
  await changes.apply(insert(3, { database: 'live' }), { database: 'live' });
  expect(evicted()).toEqual([['change:posts', 'row:posts.id=3']]);
});

it('reads the schema before it evicts for DDL, and drops a table that goes or comes', async () => {
  const { changes, schema, read, evict, evicted } = setUp();
  schema.current = WITHOUT_POSTS;
  await changes.apply(ddl('DROP TABLE posts'));
  schema.current = WITH_POSTS;
  await changes.apply(ddl('RENAME TABLE copy TO posts'));
  expect(evicted()).toEqual([
    ['table:posts', 'schema'],
    ['table:posts', 'schema'],
  ]);
  expect(read.mock.invocationCallOrder[1]).toBeLessThan(evict.mock.invocationCallOrder[1]);
});

it('rejects for DDL while the schema cannot be read, so that the message comes again', async () => {
  const { changes, read, evicted } = setUp();
  read.mockRejectedValueOnce(new Error('Timed out'));
  await expect(changes.apply(ddl('ALTER TABLE posts ADD x INT'))).rejects.toThrow('Timed out');
  await changes.apply(ddl('ALTER TABLE posts ADD x INT'));
  expect(evicted()).toEqual([['table:posts', 'schema']]);
});

it('tells the other instances of DDL on any table, which may add a foreign key or a trigger', async () => {
  const { changes, evicted } = setUp();
  await changes.apply({ ...ddl('ALTER TABLE sites ADD x INT'), table: 'sites' });
  expect(evicted()).toEqual([['schema']]);
});

it('rejects until the app knows its caches and their tables', async () => {
  const followed = new FollowedTables();
  const { changes } = setUp({ followed, isStarted: false });
  await expect(changes.apply(insert(1))).rejects.toThrow('has not started');
  followed.fix([posts]);
  await expect(changes.apply(insert(1))).rejects.toThrow('has not started');
});
