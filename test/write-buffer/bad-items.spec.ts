import { AsyncLocalStorage } from 'node:async_hooks';
import { DataSource } from 'typeorm';
import { UnavailableError } from '../../src/index.js';
import { latch, startLink, until, useServers } from '../support/index.js';
import {
  CREATE_NOTES,
  idsOf,
  MANUAL,
  type Note,
  note,
  notes,
  startNotes,
  stopNotesApps,
  storedIds,
  TOO_LONG,
} from './notes-app.js';

const servers = useServers({ topology: 'single' });
const stored = () => storedIds(servers.mysql);
const bad = (id: number) => note(id, 'bad');
const isBad = ({ text }: Note) => text === 'bad';
const never = () => new Promise(() => {});
const throwing = (value: unknown) => () => {
  throw value;
};

/** An app whose drain method calls `onBad` if it is given a bad note. */
async function start(options = {}, onBad: () => unknown = throwing(new TypeError('a bad note'))) {
  const app = await startNotes({ ...servers, ...MANUAL, ...options });
  app.hooks.before = (items) => items.some(isBad) && onBad();
  const failed = async () =>
    (await app.deadLetters.list(1_000)).map(({ key }) => Number(key)).sort((a, b) => a - b);
  /** Retries the drain until it succeeds, and returns the number of attempts. */
  const drain = async () => {
    for (let attempts = 1; attempts < 50; attempts++) {
      const [{ status }] = await Promise.allSettled([app.settle()]);
      if (status === 'fulfilled') return attempts;
    }
    throw new Error('The buffer is stuck.');
  };
  return { ...app, failed, drain };
}

async function startWithoutRedis(options = {}) {
  const link = await startLink(servers.redis);
  const app = await start({ ...options, redis: link });
  await link.stop();
  return app;
}

beforeAll(() => servers.mysql.query(CREATE_NOTES));
afterEach(async () => {
  jest.restoreAllMocks();
  await stopNotesApps();
  await servers.mysql.query('DELETE FROM notes; DELETE FROM breakwater_dead_letters');
});

describe('an item that fails while others are stored', () => {
  it('is a dead letter whatever its error, and its retry fails with the reason', async () => {
    const app = await start({ drainTimeout: '1s' });
    const causes = {
      missing: () => app.database.execute('INSERT INTO notes (id) VALUES (0)'),
      nan: () => app.database.query('SELECT ?', [NaN]),
      bug: () => (undefined as any).field,
      long: throwing(new Error('€'.repeat(70_000))),
      nothing: throwing(undefined),
      textless: throwing(Object.create(null)),
    };
    app.hooks.before = async (items) => {
      for (const { text } of items) await causes[text]?.();
    };
    const items = Object.keys(causes).map((text, index) => note(index + 2, text));
    await app.appendAll([note(1), ...items]);
    await app.settle();

    expect(await stored()).toEqual([1]);
    const letters = (await app.deadLetters.list(10)).reverse();
    expect(letters.map(({ item }) => item)).toEqual(items);
    expect(letters.map(({ reason }) => reason)).toEqual(
      ['default value', 'NaN', 'field', '€', 'undefined', 'cannot be shown'].map((part) =>
        expect.stringContaining(part),
      ),
    );
    for (const { id, reason } of letters) {
      expect(await app.deadLetters.retry(id)).toEqual({ status: 'failed', reason });
    }
    expect(await app.status(items[0]!)).toBe('failed');
  });

  it('is a dead letter if it hangs', async () => {
    const app = await start({ drainTimeout: '300ms' }, never);
    await app.appendAll([note(1), bad(2), note(3)]);
    await app.drain();
    expect(await stored()).toEqual([1, 3]);
    expect(await app.deadLetters.list(10)).toMatchObject([
      { key: '2', reason: expect.stringContaining('timed out') },
    ]);
  });

  it('is a dead letter if it blames a server, but only once that has lasted', async () => {
    const away = throwing(new UnavailableError('unavailable', 'Away.'));
    const app = await start({ drainTimeout: '1m' }, away);
    await app.appendAll([bad(1), note(2)]);
    for (let attempt = 0; attempt < 5; attempt++)
      await expect(app.settle()).rejects.toThrow('Away');
    expect(app.batches).toHaveLength(5);

    const now = performance.now.bind(performance);
    jest.spyOn(performance, 'now').mockImplementation(() => now() + 120_000);
    await app.settle();
    expect([await stored(), await app.failed()]).toEqual([[2], [1]]);
  });

  it('waits while it is alone, and does not block an item that comes later', async () => {
    const app = await start({ drainAt: 1 });
    await app.append(bad(1));
    await app.untilHealth('down');
    expect([await app.status(bad(1)), await app.failed()]).toEqual(['pending', []]);

    await app.append(note(2));
    await app.untilHealth('up');
    await app.writes.awaitDrain(app.buffer, note(2), '10s');
    expect([await stored(), await app.failed()]).toEqual([[2], [1]]);
  });

  it.each([
    ['last', 40, 1],
    ['buried', 28, 2],
  ])('does not block a good item that is %s behind whole batches', async (_, place, attempts) => {
    const app = await start({ maxBatch: 15 });
    const items = notes(41).map((one, index) => (index === place ? one : bad(one.id)));
    await app.appendAll(items);
    for (let attempt = 0; attempt < attempts; attempt++) await app.settle().catch(() => {});
    expect(await stored()).toEqual([place + 1]);
    expect((await app.failed()).slice(0, place)).toEqual(idsOf(notes(place)));
  });

  it('is stored if its error passes', async () => {
    let failures = 0;
    const app = await start({}, () => ++failures <= 2 && Promise.reject(new Error('for now')));
    await app.appendAll([bad(1), note(2)]);
    await app.settle();
    expect([await stored(), await app.failed()]).toEqual([[1, 2], []]);
  });
});

describe('an item that needs an earlier one', () => {
  const thread = [note(1), note(2, 'reply'), note(3, 'reply'), note(4, TOO_LONG)];
  const replies = (items: Note[]) => items.filter(({ text }) => text === 'reply');
  const byForeignKey = (app) => async (items: Note[]) => {
    for (const { id } of replies(items)) {
      await app.database.execute('INSERT INTO replies VALUES (?, 1)', [id]);
    }
  };
  const byLookUp = (app) => async (items: Note[]) => {
    if (replies(items).length > 0 && !(await app.isStored(note(1)))) throw new Error('no parent');
  };

  beforeAll(() =>
    servers.mysql.query(
      'CREATE TABLE replies (id INT, parent INT, FOREIGN KEY (parent) REFERENCES notes (id) ON DELETE CASCADE)',
    ),
  );

  it.each([
    ['a foreign key', byForeignKey, start],
    ['a look-up', byLookUp, start],
    ['a foreign key, with Redis down', byForeignKey, startWithoutRedis],
  ])('is stored although that one is the control (%s)', async (_, needParent, startApp) => {
    const app = await startApp();
    app.hooks.after = needParent(app);
    await app.appendAll(thread);
    if (startApp === start) await app.settle();
    expect([await stored(), await app.failed()]).toEqual([[1, 2, 3], [4]]);
  });

  it('does not overwrite a later item with its key by being stored late', async () => {
    const app = await start();
    const needParent = byForeignKey(app);
    // The edit fails its dry run, so the parent becomes the control.
    app.hooks.after = async (items) => {
      await needParent(items);
      if (items[0]!.text === 'edited' && app.batches.length < 4) throw new Error('not yet');
    };
    await app.appendAll([note(1), note(2, 'reply'), note(2, 'edited'), note(4, TOO_LONG)]);
    await app.settle();
    expect(await servers.mysql.query('SELECT text FROM notes WHERE id = 2')).toEqual([
      { text: 'edited' },
    ]);
  });
});

describe('a fault that fails every item', () => {
  it('costs each attempt a few calls, however long the backlog', async () => {
    const app = await start({ maxBatch: 500 });
    await app.appendAll(notes(2_000).map(({ id }) => bad(id)));
    for (let attempt = 0; attempt < 12; attempt++) {
      await expect(app.settle()).rejects.toThrow('a bad note');
      expect(app.batches.splice(0).length).toBeLessThanOrEqual(33);
    }
    expect(await app.failed()).toEqual([]);
  });

  it('makes no dead letter when it begins during the search for a bad item', async () => {
    const app = await start();
    app.hooks.after = () => app.batches.length > 3 && app.database.query('SELECT 1 FROM missing');
    await app.appendAll(notes(100).with(60, bad(61)));
    await expect(app.settle()).rejects.toThrow('missing');
    expect(await app.failed()).toEqual([]);

    delete app.hooks.after;
    await app.settle();
    expect([(await stored()).length, await app.failed()]).toEqual([99, [61]]);
  });

  it('makes no dead letter when only the commits fail', async () => {
    const app = await start();
    const beforeTransactionCommit = throwing(new Error('no commits'));
    app.app.get(DataSource).subscribers.push({ beforeTransactionCommit });
    await app.appendAll(notes(3));
    await expect(app.settle()).rejects.toThrow('no commits');
    expect(await app.failed()).toEqual([]);
  });
});

describe('with Redis down', () => {
  it('stores the one good item among many bad ones', async () => {
    const app = await startWithoutRedis();
    const items = notes(40).map((one) => (one.id === 2 ? one : bad(one.id)));
    expect(await app.appendAll(items)).toEqual(
      items.map((one) => (isBad(one) ? 'failed' : 'stored')),
    );
    expect(await stored()).toEqual([2]);
  });

  it('gives the error to a caller whose item fails while no other is stored', async () => {
    const app = await startWithoutRedis();
    await expect(app.appendAll([bad(1), bad(2)])).rejects.toThrow('a bad note');
    expect(await app.failed()).toEqual([]);
  });

  it('answers each of two items that exclude one another by itself', async () => {
    const app = await startWithoutRedis();
    app.hooks.after = async () => {
      if ((await app.database.query('SELECT 1 FROM notes')).length > 1) throw new Error('taken');
    };
    expect(await Promise.allSettled(notes(2).map(app.append))).toMatchObject([
      { value: 'stored' },
      { reason: { message: 'taken' } },
    ]);
  });
});

describe('a drain method', () => {
  const isolation = 'REPEATABLE READ';
  const insert = `INSERT INTO notes VALUES (9, 9, 'own') ON DUPLICATE KEY UPDATE author = 9`;

  it("may ask for its buffer's isolation, in a dry run and in a retry too", async () => {
    const app = await start({ isolation });
    app.hooks.after = async () => {
      await app.app.get(DataSource).transaction(isolation, async () => {});
      await app.database.transaction(async () => {}, { isolation });
    };
    await app.appendAll([note(1), bad(2)]);
    await app.settle();
    expect([await stored(), await app.failed()]).toEqual([[1], [2]]);

    delete app.hooks.before;
    const [letter] = await app.deadLetters.list(1);
    expect(await app.deadLetters.retry(letter!.id)).toEqual({ status: 'stored' });
  });

  it("joins a caller's transaction at any isolation, unless its buffer names another", async () => {
    const [open, strict] = [await start(), await start({ isolation: 'SERIALIZABLE' })];
    const appendTo = (app) => app.database.transaction(() => app.append(note(1)), { isolation });
    expect(await appendTo(open)).toBe('stored');
    await expect(appendTo(strict)).rejects.toThrow('same isolation');
  });

  it('may write through its own query runner inside Database.outside', async () => {
    const app = await start();
    const write = async () => {
      const runner = app.app.get(DataSource).createQueryRunner();
      await runner.query(insert).finally(() => runner.release());
    };
    app.hooks.before = write;
    await app.append(note(1));
    await expect(app.settle()).rejects.toThrow('query runner');

    app.hooks.before = () => app.database.outside(write);
    await app.settle();
    expect(await stored()).toEqual([1, 9]);
  });

  it('commits nothing after its timeout, however late it goes on', async () => {
    const [proceed, ended] = [latch(), latch()];
    const app = await start({ drainTimeout: '100ms' }, async () => {
      await proceed.opened;
      const write = () => app.database.execute(`INSERT INTO notes VALUES (9, 9, 'late')`);
      await Promise.allSettled([write(), app.database.transaction(write)]);
      ended.open();
    });
    await app.append(bad(1));
    // A failed transaction is remembered for ten seconds. Fire that timer at once.
    const { setTimeout } = global;
    const hurried = (run, delay, ...rest) => setTimeout(run, delay === 10_000 ? 1 : delay, ...rest);
    jest.spyOn(global, 'setTimeout').mockImplementation(hurried as any);
    await expect(app.settle()).rejects.toThrow('timed out');
    await new Promise((resolve) => setTimeout(resolve, 1));

    proceed.open();
    await ended.opened;
    expect(await stored()).toEqual([]);
  });

  it("runs in no caller's async context", async () => {
    const tenant = new AsyncLocalStorage<string>();
    const seen = new Set();
    const [buffered, direct] = [await start({ drainAt: 1 }), await startWithoutRedis()];
    for (const app of [buffered, direct]) {
      app.hooks.after = () => seen.add(tenant.getStore());
      await tenant.run('a', async () => {
        await app.append(note(1));
        await until(() => app.batches.length > 0);
      });
    }
    await tenant.run('a', async () => {
      await Promise.all([buffered.appendAll([bad(2), note(3)]), buffered.settle()]);
      await buffered.settle();
      delete buffered.hooks.before;
      const [letter] = await buffered.deadLetters.list(1);
      expect(await buffered.deadLetters.retry(letter!.id)).toEqual({ status: 'stored' });
    });
    expect([...seen]).toEqual([undefined]);
  });
});
