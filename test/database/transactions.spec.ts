import { DataSource, Entity, PrimaryColumn } from 'typeorm';
import { Database } from '../../src/index.js';
import { startApp } from '../support/app.js';
import { latch, startLink, until, useServers } from '../support/index.js';
import { Note, NoteRepository, Notes, NOTES_TABLE } from './notes.js';

@Entity('notes_too')
class OtherNote {
  @PrimaryColumn('int') id!: number;
}

const servers = useServers();
const stored = async () =>
  (await servers.mysql.query('SELECT id FROM notes ORDER BY id')).map(({ id }) => id);
const undo = new Error('undo');

beforeAll(async () => {
  // Fifty commits queue for two connections, for 2 s at most, and must not wait for the disk.
  await servers.mysql.query(
    'SET GLOBAL innodb_flush_log_at_trx_commit = 2, GLOBAL sync_binlog = 0',
  );
  await servers.mysql.query(NOTES_TABLE);
  await servers.mysql.query('CREATE TABLE notes_too (id INT PRIMARY KEY)');
});
beforeEach(() => servers.mysql.query('DELETE FROM notes'));

describe.each([
  ["the app's own pool", { typeorm: { poolSize: 2 } }],
  ['a guarded pool', { breakwater: { guardedPoolSize: 2 } }],
])('a transaction on %s of two', (_, options) => {
  let app, link, service: Notes, dataSource: DataSource, database: Database;
  const add = (id) => service.notes.insert({ id, value: id });

  beforeAll(async () => {
    link = await startLink(servers.mysql);
    app = await startApp({
      ...servers,
      mysql: link,
      // So that the only commits on the link are those of the tests.
      breakwater: { binlog: false, ...options.breakwater },
      entities: [Note],
      typeorm: { entities: [Note, OtherNote], ...options.typeorm },
      providers: [Notes, NoteRepository],
    });
    [service, dataSource, database] = [Notes, DataSource, Database].map((type) => app.get(type));
  });
  afterAll(async () => {
    await app.close();
    await link.stop();
  });

  it.each([
    ['@Transactional', (work) => service.run(work)],
    ['the app, in a decorated method,', (work) => dataSource.transaction(() => service.run(work))],
  ])('begun by %s is joined by every way of writing', async (_, begin) => {
    const work = async () => {
      await add(1);
      await service.notes.save({ id: 2, value: 0 });
      await service.notes.createQueryBuilder().insert().values({ id: 3, value: 0 }).execute();
      await dataSource
        .createQueryBuilder()
        .insert()
        .into(Note)
        .values({ id: 4, value: 0 })
        .execute();
      await dataSource.query('INSERT INTO notes (id) VALUES (5)');
      await dataSource.manager.query('INSERT INTO notes (id) VALUES (6)');
      await service.run(() => add(7));
      await dataSource.transaction((manager) => manager.insert(Note, { id: 8, value: 0 }));
      await app.get(NoteRepository).save({ id: 9, value: 0 });
      await app.get(NoteRepository).manager.transaction(() => add(10));
      expect(await dataSource.createQueryBuilder(Note, 'note').getCount()).toBe(10);
      expect(await stored()).toEqual([]);
    };
    await expect(begin(() => work().then(() => Promise.reject(undo)))).rejects.toBe(undo);
    expect(await stored()).toEqual([]);
    await begin(work);
    expect(await stored()).toHaveLength(10);
  });

  it('does not stick to a repository that was first obtained inside it', async () => {
    await service.run(() => dataSource.getRepository(OtherNote).count());
    expect(await dataSource.getRepository(OtherNote).createQueryBuilder().getCount()).toBe(0);
  });

  it('runs its hooks after the commit and before the call returns, and not after a rollback', async () => {
    const seen: unknown[] = [];
    const work = (id) => async () => {
      await add(id);
      await dataSource.transaction(async () =>
        database.afterCommit(async () => void seen.push(await stored())),
      );
    };
    await service.run(work(1));
    expect(seen).toEqual([[1]]);
    await expect(service.run(() => work(2)().then(() => Promise.reject(undo)))).rejects.toBe(undo);
    expect(seen).toEqual([[1]]);
  });

  it('runs its hooks when the outcome of the commit is unknown', async () => {
    const hook = jest.fn(async () => {});
    const dropped = link.dropReplyTo(/COMMIT$/);
    await expect(
      service.run(() => add(1).then(() => database.afterCommit(hook))),
    ).rejects.toThrow();
    await dropped;
    expect(hook).toHaveBeenCalledTimes(1);
    expect(await stored()).toEqual([1]);
  });

  it('is not run again when the outcome of the commit is unknown, whatever retryOn says', async () => {
    const work = jest.fn(() => add(1));
    const dropped = link.dropReplyTo(/COMMIT$/);
    await expect(database.transaction(work, { retryOn: () => true })).rejects.toThrow();
    await dropped;
    expect(work).toHaveBeenCalledTimes(1);
  });

  it('runs no hook when its connection was lost before the commit', async () => {
    const hook = jest.fn(async () => {});
    const work = async (manager) => {
      database.afterCommit(hook);
      const connection = await manager.queryRunner.connect();
      await servers.mysql.query('KILL ?', [connection.threadId]);
      await until(() => connection.state !== 'authenticated');
    };
    await expect(dataSource.transaction(work)).rejects.toThrow();
    expect(hook).not.toHaveBeenCalled();
  });

  it('reports a commit as a success although a hook fails', async () => {
    const work = () => add(1).then(() => database.afterCommit(() => Promise.reject(undo)));
    await service.run(work);
    expect(await stored()).toEqual([1]);
  });

  it('never commits half of a joined method whose error was caught', async () => {
    const half = () => service.run(() => add(1).then(() => Promise.reject(undo)));
    await expect(service.run(() => half().catch(() => add(2)))).rejects.toThrow(/rolled back/);
    expect(await stored()).toEqual([]);
    await service.run(() => dataSource.transaction(half).catch(() => add(2)));
    expect(await stored()).toEqual([2]);
  });

  it('takes the other branches of a Promise.all down with it', async () => {
    const rolledBack = latch();
    let straggler;
    const work = () =>
      Promise.all([(straggler = rolledBack.opened.then(() => add(1))), Promise.reject(undo)]);
    await expect(service.run(work)).rejects.toBe(undo);
    rolledBack.open();
    await expect(straggler).rejects.toThrow();
    expect(await stored()).toEqual([]);
  });

  it('lets work that outlives its commit run on its own', async () => {
    const committed = latch();
    let late: Promise<unknown> | undefined;
    await service.run(async () => void (late = committed.opened.then(() => add(1))));
    committed.open();
    await late;
    expect(await stored()).toEqual([1]);
  });

  it.each([
    ['passes the error on', (error) => Promise.reject(error as Error)],
    ['swallows the error', () => {}],
  ])('is retried unseen after a deadlock, when its code %s', async (_, onError) => {
    await Promise.all([add(1), add(2)]);
    const locked = { 1: latch(), 2: latch() };
    const bump = (id) => service.notes.increment({ id }, 'value', 10);
    let attempts = 0;
    const cross = (first, second) =>
      service.run(async () => {
        attempts++;
        await bump(first);
        locked[first].open();
        await locked[second].opened;
        await bump(second).catch(onError);
      });
    await Promise.all([cross(1, 2), cross(2, 1)]);
    expect(attempts).toBe(3);
    expect([...(await service.values([1, 2])).values()]).toEqual([21, 22]);
  });

  it('sends no statement that was waiting behind one that deadlocked', async () => {
    await Promise.all([add(1), add(2)]);
    const locked = { 1: latch(), 2: latch() };
    const bump = (id) => dataSource.query('UPDATE notes SET value = value + 10 WHERE id = ?', [id]);
    const cross = (first, second) =>
      service.run(async () => {
        await bump(first);
        locked[first].open();
        await locked[second].opened;
        await Promise.all([bump(second), bump(first)]);
      });
    await Promise.all([cross(1, 2), cross(2, 1)]);
    expect([...(await service.values([1, 2])).values()]).toEqual([31, 32]);
  });

  describe.each([
    ['a hand-made query runner', (runner) => runner.manager],
    ['another data source', (_, other) => other.manager],
  ])('and %s', (_, managerOf) => {
    let runner, other, manager;
    const write = () => manager.transaction((inner) => inner.save(Note, { id: 1, value: 0 }));

    beforeEach(async () => {
      other = await new DataSource(dataSource.options).initialize();
      runner = dataSource.createQueryRunner();
      manager = managerOf(runner, other);
    });
    afterEach(() => Promise.all([runner.release(), other.destroy()]));

    it('may read through it, but refuses a write that it could not undo', async () => {
      expect(await service.run(() => manager.count(Note))).toBe(0);
      await expect(service.run(write)).rejects.toThrow('wrap the write in Database.outside()');
      expect(await stored()).toEqual([]);
    });

    it('leaves a write through it alone inside Database.outside', async () => {
      const work = () => database.outside(write).then(() => Promise.reject(undo));
      await expect(service.run(work)).rejects.toBe(undo);
      expect(await stored()).toEqual([1]);
    });
  });

  it.each([
    ['deadlocks', 1213],
    ['changes since its snapshot', 1020],
  ])('gives up with a 503 after eight %s in a row, caught or not', async (_, errno) => {
    const signal = `SIGNAL SQLSTATE '40001' SET MYSQL_ERRNO = ${errno}`;
    const fail = () => dataSource.query(signal);
    for (const work of [jest.fn(fail), jest.fn(() => fail().catch(() => add(1)))]) {
      await expect(service.run(work)).rejects.toMatchObject({ code: 'unavailable' });
      expect(work).toHaveBeenCalledTimes(8);
    }
  });

  it('runs a batched call alone, so that 50 of them finish and see only their own rows', async () => {
    service.batches = [];
    const ids = Array.from({ length: 50 }, (_, index) => index + 1);
    const seen = await Promise.all(
      ids.map((id) => service.run(() => add(id).then(() => service.values([id])))),
    );
    expect(seen).toEqual(ids.map((id) => new Map([[id, id]])));
    expect(service.batches).toHaveLength(50);
  });

  it('is not seen by a second app in the same process', async () => {
    const other = await startApp(servers);
    await service.run(async () => expect(other.get(Database).inTransaction).toBe(false));
    await other.close();
  });
});
