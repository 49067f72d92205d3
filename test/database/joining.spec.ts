import { Injectable } from '@nestjs/common';
import olderMysql2 from 'mysql2-3.15';
import { DataSource, EntityManager, EventSubscriber, Repository } from 'typeorm';
import { MysqlQueryRunner } from 'typeorm/driver/mysql/MysqlQueryRunner.js';
import { GuardedQueryRunner } from '../../src/common/typeorm/pools/guarded-query-runner.js';
import { Counters, Database, defineCounter, Health, Transactional } from '../../src/index.js';
import { settle } from '../../src/testing/index.js';
import { startApp } from '../support/app.js';
import { latch, until, useServers } from '../support/index.js';
import { CachedNotes, Note, Notes, NOTES_TABLE } from './notes.js';

@Injectable()
class Levels {
  @Transactional({ propagation: 'new' })
  async alone(work) {
    return work();
  }

  @Transactional({ isolation: 'SERIALIZABLE' })
  async serializable(work) {
    return work();
  }

  @Transactional({ isolation: 'REPEATABLE READ' })
  async repeatable(work) {
    return work();
  }
}

const servers = useServers({ topology: 'single', sharedMysql: true });
const options = () => ({ ...servers, entities: [Note], providers: [Notes, CachedNotes, Levels] });
const stored = async () =>
  (await servers.mysql.query('SELECT id FROM notes ORDER BY id')).map(({ id }) => id);
const undo = new Error('undo');
const thenFail = (work: Promise<unknown>) => work.then(() => Promise.reject(undo));

let app, service: Notes, cached: CachedNotes, levels: Levels, dataSource: DataSource;
let database: Database;
const add = (id) => service.notes.insert({ id, value: id });
const addJoining = (id) => service.run(() => add(id));

beforeAll(async () => {
  await servers.mysql.query(NOTES_TABLE);
  app = await startApp(options());
  [service, cached, levels] = [Notes, CachedNotes, Levels].map((type) => app.get(type));
  [dataSource, database] = [DataSource, Database].map((type) => app.get(type));
});
afterAll(() => app.close());
beforeEach(() => servers.mysql.query('DELETE FROM notes'));

describe("the app's own transaction", () => {
  it('does not undo a plain repository or a second transaction, but does a decorated method', async () => {
    const work = async (manager) => {
      await manager.insert(Note, { id: 1, value: 0 });
      await add(2);
      await dataSource.transaction((second) => second.insert(Note, { id: 3, value: 0 }));
      await addJoining(4);
      await database.execute('INSERT INTO notes (id) VALUES (5)');
      await add(6);
      throw undo;
    };
    await expect(dataSource.transaction(work)).rejects.toBe(undo);
    expect(await stored()).toEqual([2, 3, 6]);
  });

  it('keeps the isolation of a second transaction', async () => {
    const isLockedByRead = await dataSource.transaction(() =>
      dataSource.transaction('SERIALIZABLE', async (second) => {
        await add(1);
        await second.findOneBy(Note, { id: 1 });
        return servers.mysql.query('SELECT * FROM notes FOR UPDATE NOWAIT').then(
          () => false,
          () => true,
        );
      }),
    );
    expect(isLockedByRead).toBe(true);
  });

  it("passes on mysql2's own events of a stream", async () => {
    await add(1);
    const onResult = jest.fn();
    await dataSource.transaction(async (manager) => {
      const stream = await manager.createQueryBuilder(Note, 'note').stream();
      await stream.on('result', onResult).toArray();
    });
    expect(onResult).toHaveBeenCalledTimes(1);
  });

  it('lets its code carry on after a deadlock, as TypeORM does', async () => {
    await dataSource.transaction(async (manager) => {
      await manager.query(`SIGNAL SQLSTATE '40001' SET MYSQL_ERRNO = 1213`).catch(() => {});
      await manager.insert(Note, { id: 1, value: 0 });
    });
    expect(await stored()).toEqual([1]);
  });

  it('shows cached and batched reads what a decorated method wrote in it', async () => {
    await dataSource.transaction(async () => {
      await addJoining(1);
      expect([await cached.read(1), await service.values([1])]).toEqual([1, new Map([[1, 1]])]);
    });
  });

  it('never commits half of a decorated method, unless a savepoint has undone it', async () => {
    const half = () => service.run(() => thenFail(add(1)));
    const carryOn = () => addJoining(2);
    await expect(dataSource.transaction(() => half().catch(carryOn))).rejects.toThrow('savepoint');
    expect(await stored()).toEqual([]);
    await dataSource.transaction((manager) => manager.transaction(half).catch(carryOn));
    expect(await stored()).toEqual([2]);
  });

  it('drops the hooks of a savepoint that it rolls back, and keeps the rest', async () => {
    const [dropped, kept] = [jest.fn(async () => {}), jest.fn(async () => {})];
    const hooking = (hook) => service.run(async () => database.afterCommit(hook));
    await dataSource.transaction(async (manager) => {
      await manager.transaction(() => thenFail(hooking(dropped))).catch(() => {});
      await manager.transaction(() => manager.transaction(() => hooking(kept)));
    });
    expect([dropped, kept].map(({ mock }) => mock.calls.length)).toEqual([0, 1]);
  });

  it('fails if its savepoint would undo a decorated method that was running beside it', async () => {
    const [begun, written] = [latch(), latch()];
    const work = async (manager) => {
      const beside = service.run(() => begun.opened.then(() => add(1)).then(written.open));
      const failing = () => (begun.open(), thenFail(written.opened));
      await Promise.allSettled([beside, manager.transaction(failing)]);
    };
    await expect(dataSource.transaction(work)).rejects.toThrow('could not be undone alone');
  });
});

describe('a hand-made query runner', () => {
  async function byHand(work) {
    const runner = dataSource.createQueryRunner();
    await runner.startTransaction();
    await work(runner.manager);
    await runner.commitTransaction();
    await runner.release();
  }

  it('undoes what joined a savepoint, with its hooks, and commits the rest', async () => {
    const hook = jest.fn(async () => {});
    const half = () => service.run(() => thenFail(add(1).then(() => database.afterCommit(hook))));
    await byHand(async (manager) => {
      await manager.insert(Note, { id: 2, value: 0 });
      await expect(manager.transaction(half)).rejects.toBe(undo);
    });
    expect([await stored(), hook.mock.calls]).toEqual([[2], []]);
  });

  it('commits although its hooks need a connection, and such runners hold them all', async () => {
    const ids = Array.from({ length: 10 }, (_, index) => index);
    const allBegun = latch();
    let begun = 0;
    const commit = (id) =>
      byHand(async (manager) => {
        await manager.transaction(async () =>
          database.afterCommit(async () => void (await add(id))),
        );
        if (++begun === ids.length) allBegun.open();
        await allBegun.opened;
      });
    await Promise.all(ids.map(commit));
    await until(async () => (await stored()).length === ids.length);
  });
});

it('joins a second transaction that the app starts on the same runner', async () => {
  const work = async ({ queryRunner }) => {
    for (const id of [1, 2]) {
      await addJoining(id);
      await queryRunner.commitTransaction();
      await queryRunner.startTransaction();
    }
    await thenFail(addJoining(3));
  };
  await expect(dataSource.transaction(work as any)).rejects.toBe(undo);
  expect(await stored()).toEqual([1, 2]);
});

describe.each([
  ['a decorated method', (work) => service.run(work)],
  ["the app's transaction", (work) => dataSource.transaction(work)],
])('inside %s', (_, begin) => {
  it("propagation: 'new' commits by itself, with its hooks", async () => {
    const hook = jest.fn(async () => {});
    const work = async () => {
      await addJoining(1);
      await levels.alone(() => add(2).then(() => database.afterCommit(hook)));
      expect([await stored(), hook.mock.calls.length]).toEqual([[2], 1]);
      throw undo;
    };
    await expect(begin(work)).rejects.toBe(undo);
    expect(await stored()).toEqual([2]);
  });

  it("propagation: 'new' fails by itself", async () => {
    await begin(() => levels.alone(() => thenFail(add(1))).catch(() => addJoining(2)));
    expect(await stored()).toEqual([2]);
  });

  it('Database.outside runs in no transaction', async () => {
    const work = () => thenFail(database.outside(() => add(1).then(() => addJoining(2))));
    await expect(begin(work)).rejects.toBe(undo);
    expect(await stored()).toEqual([1, 2]);
  });

  it('another isolation is refused before the method runs', async () => {
    const work = jest.fn();
    await expect(begin(() => levels.serializable(work))).rejects.toThrow(
      /asks for SERIALIZABLE cannot join .* propagation: 'new'/,
    );
    const nested = () => service.run(() => dataSource.transaction('SERIALIZABLE', work));
    await expect(begin(nested)).rejects.toThrow('asks for SERIALIZABLE');
    expect(work).not.toHaveBeenCalled();
  });
});

it("joins at the same isolation, also where that is only the server's default", async () => {
  await levels.serializable(() => levels.serializable(() => addJoining(1)));
  await dataSource.transaction('SERIALIZABLE', () => levels.serializable(() => add(2)));
  await dataSource.transaction(() => levels.repeatable(() => add(3)));
  expect(await stored()).toEqual([1, 2, 3]);
});

describe('a cached row is evicted', () => {
  let id = 0;
  beforeEach(async () => {
    await add(++id);
    await until(() => app.get(Health).report().cache.status === 'up');
    expect(await cached.read(id)).toBe(id);
  });

  it.each([
    ['the method throws', () => cached.write(id, () => thenFail(cached.notes.clear()))],
    [
      'its caller throws',
      () => service.run(() => thenFail(cached.write(id, () => cached.notes.clear()))),
    ],
    [
      'it wrote outside its transaction, and throws',
      () => cached.write(id, () => thenFail(database.outside(() => cached.notes.delete(id)))),
    ],
  ])('although no rollback brings it back, when %s', async (_, write) => {
    await expect(write()).rejects.toBe(undo);
    expect(await cached.read(id)).toBeNull();
  });

  it.each([
    ['Database.outside', (work) => database.outside(work)],
    ["propagation: 'new'", (work) => levels.alone(work)],
  ])('as soon as a write through %s returns, while the outer one goes on', async (_, apart) => {
    await service.run(async () => {
      await cached.write(id, () => apart(() => cached.notes.delete(id)));
      expect(await database.outside(() => cached.read(id))).toBeNull();
    });
  });

  it('as soon as a write that stepped outside has thrown', async () => {
    const write = () =>
      cached.write(id, () => thenFail(database.outside(() => cached.notes.delete(id))));
    await service.run(async () => {
      await expect(dataSource.transaction(write)).rejects.toBe(undo);
      expect(await database.outside(() => cached.read(id))).toBeNull();
    });
  });

  it('or its write is refused, if the keys come from an iterator', async () => {
    await expect(cached.removeEach([id].values())).rejects.toThrow('Pass it an array');
    expect(await stored()).toEqual([id]);
  });

  it('although the write takes its list of keys apart', async () => {
    await cached.removeInChunks([id]);
    expect(await cached.read(id)).toBeNull();
  });
});

it("evicts and counts after a commit on the app's own mysql2 3.15", async () => {
  const older = await startApp({ ...options(), typeorm: { driver: olderMysql2 } });
  const [notes, counters] = [older.get(CachedNotes), older.get(Counters)];
  const edits = defineCounter({ name: 'edits' });
  try {
    await add(100);
    await until(() => older.get(Health).report().cache.status === 'up');
    expect(await notes.read(100)).toBe(100);
    await notes.write(100, async () => {
      await notes.notes.update(100, { value: 1 });
      await counters.add(edits, 100);
    });
    expect(await notes.read(100)).toBe(1);
    await settle(older);
    expect(await counters.total(edits, 100)).toBe(1);
  } finally {
    await older.close();
  }
});

it("keeps the self-test from the app's subscribers", async () => {
  const started = jest.fn();
  @EventSubscriber()
  class Auditing {
    afterTransactionStart({ queryRunner }) {
      // Not a background task, such as the checkpoint of another test's counts.
      if (!(queryRunner instanceof GuardedQueryRunner)) started();
    }
  }
  const breakwater = { binlog: false };
  const audited = await startApp({
    ...options(),
    breakwater,
    typeorm: { subscribers: [Auditing] },
  });
  await audited.get(DataSource).transaction(async (manager) => manager.query('SELECT 1'));
  const { length } = started.mock.calls;
  await audited.close();
  expect(length).toBe(1);
});

describe('the app does not start', () => {
  afterEach(() => jest.restoreAllMocks());

  it("if a repository's query does not join", async () => {
    jest.spyOn(Repository.prototype, 'query').mockImplementation((sql) => {
      return servers.mysql.query(sql);
    });
    await expect(startApp(options())).rejects.toThrow(/self-test failed: .* did not join/);
  });

  it('if a statement would outlive a rollback', async () => {
    // As a proxy would that runs each statement by itself.
    const query = Reflect.get(MysqlQueryRunner.prototype, 'query');
    jest.spyOn(MysqlQueryRunner.prototype, 'query').mockImplementation(function (sql, ...rest) {
      return query.call(this, sql === 'START TRANSACTION' ? 'DO 0' : sql, ...rest);
    });
    await expect(startApp(options())).rejects.toThrow(/self-test failed: a rollback did not reach/);
  });

  it("if it cannot see the app's own transactions", async () => {
    jest.spyOn(EntityManager.prototype, 'transaction').mockImplementation((work: any) => work());
    await expect(startApp(options())).rejects.toThrow(/self-test failed: no hook ran/);
  });
});
