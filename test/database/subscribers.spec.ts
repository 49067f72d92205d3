import { AfterUpdate, Column, DataSource, Entity, PrimaryColumn } from 'typeorm';
import { Database, Health } from '../../src/index.js';
import { startApp } from '../support/app.js';
import { until, useServers } from '../support/index.js';
import { CachedNotes, Note, NOTES_TABLE } from './notes.js';

const servers = useServers();
const undo = new Error('undo');
let app, cached: CachedNotes, dataSource: DataSource, database: Database;
let id = 0;

/** Evicts, and then has a reader fill the cache from what is committed. */
async function evictThenRead() {
  await cached.write(id, () => {});
  expect(await database.outside(() => cached.read(id))).toBe(1);
}

@Entity('notes')
class ListeningNote {
  @PrimaryColumn('int') id!: number;
  @Column('int') value!: number;

  @AfterUpdate()
  evict() {
    return evictThenRead();
  }
}

const storedValue = async () =>
  (await servers.mysql.query('SELECT value FROM notes WHERE id = ?', [id]))[0].value;
const setThrough = ({ manager }, value) => manager.update(Note, id, { value });

/** A subscriber to the transactions that are marked, and not to those of Breakwater's own tasks. */
function onMarked(event, listener) {
  dataSource.subscribers.push({ [event]: (it) => it.queryRunner.data.isMarked && listener(it) });
}
const inMarked = (work) =>
  dataSource.transaction((manager) => {
    manager.queryRunner!.data.isMarked = true;
    return work(manager);
  });

beforeAll(async () => {
  await servers.mysql.query(NOTES_TABLE);
  app = await startApp({ ...servers, entities: [Note, ListeningNote], providers: [CachedNotes] });
  [cached, dataSource, database] = [CachedNotes, DataSource, Database].map((it) => app.get(it));
});
afterAll(() => app.close());

beforeEach(async () => {
  await servers.mysql.query('INSERT INTO notes VALUES (?, 1)', [++id]);
  await until(() => app.get(Health).report().cache.status === 'up');
  expect(await cached.read(id)).toBe(1);
});
afterEach(() => dataSource.subscribers.splice(0));

describe('an eviction follows the commit when it comes from', () => {
  it("a save's subscriber", async () => {
    dataSource.subscribers.push({ afterUpdate: evictThenRead });
    await cached.notes.save({ id, value: 2 });
    expect(await cached.read(id)).toBe(2);
  });

  it("an entity's listener", async () => {
    await dataSource.manager.save(Object.assign(new ListeningNote(), { id, value: 2 }));
    expect(await cached.read(id)).toBe(2);
  });

  it('the subscriber of a save in each transaction of a hand-made query runner', async () => {
    const runner = dataSource.createQueryRunner();
    dataSource.subscribers.push({ afterUpdate: () => cached.write(id, () => {}) });
    for (const value of [2, 3]) {
      await runner.startTransaction();
      await runner.manager.save(Note, { id, value });
      expect(await cached.read(id)).toBe(value - 1);
      await runner.commitTransaction();
      expect(await cached.read(id)).toBe(value);
    }
    await runner.release();
  });

  it('a subscriber to the commit itself', async () => {
    onMarked('beforeTransactionCommit', evictThenRead);
    await inMarked((manager) => setThrough({ manager }, 2));
    expect(await cached.read(id)).toBe(2);
  });
});

it('leaves it to TypeORM when a save needs a transaction, and with what data', async () => {
  const committed = jest.fn();
  onMarked('afterTransactionCommit', committed);
  for (const value of [1, 2]) await cached.notes.save({ id, value }, { data: { isMarked: true } });
  expect(committed).toHaveBeenCalledTimes(1);
});

it('undoes a save, and what joined it, when a subscriber then throws', async () => {
  const afterUpdate = () =>
    cached
      .write(id, () => cached.notes.insert({ id: -id, value: 0 }))
      .then(() => Promise.reject(undo));
  dataSource.subscribers.push({ afterUpdate });
  await expect(cached.notes.save({ id, value: 2 })).rejects.toBe(undo);
  expect(await servers.mysql.query('SELECT value FROM notes WHERE ABS(id) = ?', [id])).toEqual([
    { value: 1 },
  ]);
});

it('runs no hook when a subscriber refuses the commit', async () => {
  const hook = jest.fn(async () => {});
  onMarked('beforeTransactionCommit', () => Promise.reject(undo));
  await expect(inMarked(async () => database.afterCommit(hook))).rejects.toBe(undo);
  expect(hook).not.toHaveBeenCalled();
});

it('lets a subscriber write through its manager after a rollback', async () => {
  onMarked('afterTransactionRollback', (event) => setThrough(event, 3));
  const failing = (manager) => setThrough({ manager }, 2).then(() => Promise.reject(undo));
  await expect(inMarked(failing)).rejects.toBe(undo);
  expect(await storedValue()).toBe(3);
});

it('lets a subscriber send a statement from inside another', async () => {
  onMarked(
    'beforeQuery',
    ({ query, queryRunner }) => query.startsWith('UPDATE') && queryRunner.query('SET @value = 2'),
  );
  await inMarked((manager) => manager.query('UPDATE notes SET value = @value WHERE id = ?', [id]));
  expect(await storedValue()).toBe(2);
});
