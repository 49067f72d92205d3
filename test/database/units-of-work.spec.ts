import { DataSource } from 'typeorm';
import { Database, Health } from '../../src/index.js';
import { startApp } from '../support/app.js';
import { latch, until, useServers } from '../support/index.js';
import { CachedNotes, Note, Notes, NOTES_TABLE } from './notes.js';

const servers = useServers();
const stored = async () =>
  (await servers.mysql.query('SELECT id FROM notes ORDER BY id')).map(({ id }) => id);
const undo = new Error('undo');

let app, service: Notes, cached: CachedNotes, dataSource: DataSource, database: Database;
const add = (id) => service.notes.insert({ id, value: id });
const addThenFail = (id) => add(id).then(() => Promise.reject(undo));

beforeAll(async () => {
  await servers.mysql.query(NOTES_TABLE);
  app = await startApp({ ...servers, entities: [Note], providers: [Notes, CachedNotes] });
  [service, cached, dataSource, database] = [Notes, CachedNotes, DataSource, Database].map((type) =>
    app.get(type),
  );
});
afterAll(() => app.close());
beforeEach(() => servers.mysql.query('DELETE FROM notes'));

describe.each([
  ['a decorated method', (work) => service.run(() => work(dataSource.manager))],
  [
    "one that has joined the app's transaction",
    (work) => dataSource.transaction((manager) => service.run(() => work(manager))),
  ],
])('a dataSource.transaction() in %s', (_, begin) => {
  it('undoes only its own writes when several run at once', async () => {
    const works = [() => add(1), () => addThenFail(2), () => add(3), () => addThenFail(4)];
    const outcomes = await begin(() =>
      Promise.allSettled(works.map((work) => dataSource.transaction(work))),
    );
    expect(outcomes.map(({ status }) => status === 'fulfilled')).toEqual([
      true,
      false,
      true,
      false,
    ]);
    expect(await stored()).toEqual([1, 3]);
  });

  it('nests again, through either manager', async () => {
    await begin(async (outer) => {
      await outer.transaction(async (inner) => {
        await add(1);
        await inner.transaction(() => addThenFail(2)).catch(() => add(3));
      });
      const failsLast = () => dataSource.transaction(() => add(4)).then(() => addThenFail(5));
      await outer.transaction(failsLast).catch(() => add(6));
    });
    expect(await stored()).toEqual([1, 3, 6]);
  });

  it('is committed with the outer one, although nobody awaits it', async () => {
    const [begun, outerIsDone] = [latch(), latch()];
    await begin(async () => {
      void dataSource.transaction(async () => {
        await add(1);
        begun.open();
        await outerIsDone.opened;
        await add(2);
      });
      await begun.opened;
      await add(3);
      outerIsDone.open();
    });
    expect(await stored()).toEqual([1, 2, 3]);
  });

  it('fails the outer one, if undoing it would undo what that wrote meanwhile', async () => {
    const [begun, written] = [latch(), latch()];
    const inner = async () => {
      begun.open();
      await written.opened;
      throw undo;
    };
    const outer = async () => {
      const failing = dataSource.transaction(inner).catch(() => {});
      await begun.opened;
      await add(1);
      written.open();
      await failing;
    };
    await expect(begin(outer)).rejects.toThrow('could not be undone alone');
    expect(await stored()).toEqual([]);
  });

  it('takes the other branches of its Promise.all down with it', async () => {
    const [begun, undone] = [latch(), latch()];
    let straggler;
    const deeper = async () => {
      await add(1);
      begun.open();
      await undone.opened;
      await add(2);
    };
    const inner = () =>
      Promise.all([
        (straggler = dataSource.transaction(deeper)),
        begun.opened.then(() => Promise.reject(undo)),
      ]);
    await begin(async () => {
      await expect(dataSource.transaction(inner)).rejects.toBe(undo);
      await add(3);
      undone.open();
      await expect(straggler).rejects.toThrow('rolled back');
    });
    expect(await stored()).toEqual([3]);
  });

  it('leaves what it started to the outer one', async () => {
    const nestedIsOver = latch();
    let job;
    const outer = async () => {
      await dataSource.transaction(async () => void (job = nestedIsOver.opened.then(() => add(1))));
      nestedIsOver.open();
      await job;
      throw undo;
    };
    await expect(begin(outer)).rejects.toBe(undo);
    expect(await stored()).toEqual([]);
  });

  it('takes its hooks with it when it is undone', async () => {
    const [dropped, kept] = [jest.fn(async () => {}), jest.fn(async () => {})];
    await begin(async () => {
      const failing = dataSource.transaction(async () => {
        await dataSource.transaction(async () => database.afterCommit(dropped));
        throw undo;
      });
      await failing.catch(() => dataSource.transaction(async () => database.afterCommit(kept)));
    });
    expect([dropped, kept].map(({ mock }) => mock.calls.length)).toEqual([0, 1]);
  });
});

it.each([
  ['a repository', () => service.notes.manager],
  ["the transaction's manager", (manager) => manager],
])('commits a save that nobody awaits, on %s', async (_, choose) => {
  let saving;
  const notes = [{ id: 1, value: 1 }];
  await dataSource.transaction((manager) =>
    service.run(async () => void (saving = choose(manager).save(Note, notes))),
  );
  expect(await stored()).toEqual([1]);
  await expect(saving).resolves.toEqual(notes);
});

it('runs every hook and reports the commit, although one throws before it has a promise', async () => {
  const next = jest.fn(async () => {});
  await service.run(async () => {
    database.afterCommit(() => {
      throw undo;
    });
    database.afterCommit(next);
  });
  expect(next).toHaveBeenCalledTimes(1);
});

describe('a stream', () => {
  const wide = () =>
    service.notes.createQueryBuilder().select('id').addSelect('SPACE(2000)', 'padding').stream();

  beforeEach(() => {
    const rows = Array.from({ length: 300 }, (_, index) => [index + 1]);
    return servers.mysql.query('INSERT INTO notes (id) VALUES ?', [rows]);
  });

  it('lets its reader send a statement for each row', async () => {
    await service.run(async () => {
      for await (const { id } of await wide()) await service.notes.delete(id);
    });
    expect(await stored()).toEqual([]);
  });

  it('holds up no statement or other stream while nobody reads it', async () => {
    await service.run(async () => {
      const [first, second, count] = await Promise.all([wide(), wide(), service.notes.count()]);
      const rows = [await second.toArray(), await first.toArray()];
      expect([count, ...rows.map(({ length }) => length)]).toEqual([300, 300, 300]);
    });
  });
});

describe('a cached row', () => {
  let id = 100;
  const set = (value) => service.notes.update(id, { value });

  beforeEach(async () => {
    await add(++id);
    await until(() => app.get(Health).report().cache.status === 'up');
    expect(await cached.read(id)).toBe(id);
  });

  it('is evicted by a write that joined the transaction and that nobody awaits', async () => {
    let writing;
    await service.run(async () => void (writing = cached.write(id, () => set(2))));
    expect(await cached.read(id)).toBe(2);
    await expect(writing).resolves.toBeUndefined();
  });

  it('is evicted by a write that follows one that was undone', async () => {
    const failing = () => cached.write(id, () => set(2)).then(() => Promise.reject(undo));
    await service.run(() =>
      dataSource.transaction(failing).catch(() => cached.write(id, () => set(3))),
    );
    expect(await cached.read(id)).toBe(3);
  });

  it('is new to a hook that runs after the commit', async () => {
    let seen;
    await service.run(async () => {
      database.afterCommit(async () => void (seen = await cached.read(id)));
      await cached.write(id, () => set(2));
    });
    expect(seen).toBe(2);
  });

  it('is not removed if that leaves no key to evict', async () => {
    const note = await service.notes.findOneByOrFail({ id });
    await expect(cached.remove(note)).rejects.toThrow(/CachedNotes.remove .* remove\(\) clears/);
    expect(await stored()).toEqual([id]);
  });

  it('is the same entry when Array.map passes an index along with its key', async () => {
    // eslint-disable-next-line @typescript-eslint/unbound-method
    const readAll = () => Promise.all([id].map(cached.read, cached));
    expect(await readAll()).toEqual([id]);
    await cached.write(id, () => set(2));
    expect(await readAll()).toEqual([2]);
  });
});
