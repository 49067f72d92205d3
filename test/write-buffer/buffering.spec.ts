import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Shutdown } from '../../src/common/lifecycle/index.js';
import { EntryCodec } from '../../src/common/write-buffer/entry-codec.js';
import { packRecords } from '../../src/common/write-buffer/stream-format.js';
import { defineWriteBuffer, Drains } from '../../src/index.js';
import { startApp } from '../support/app.js';
import { latch, until, useServers } from '../support/index.js';
import {
  CREATE_NOTES,
  freshName,
  idsOf,
  MANUAL,
  note,
  notes,
  startNotes,
  stopNotesApps,
  storedIds,
  streamOf,
  TOO_LONG,
} from './notes-app.js';

const servers = useServers({ topology: 'single' });
const start = (options = {}) => startNotes({ ...servers, ...MANUAL, ...options });
const stored = () => storedIds(servers.mysql);
const keysOf = (name) => servers.redis.call('KEYS', `*:buffer:${name}:*`);

beforeAll(() => servers.mysql.query(CREATE_NOTES));
afterEach(async () => {
  await stopNotesApps();
  await servers.mysql.query('DELETE FROM notes; DELETE FROM breakwater_dead_letters');
});

describe('appending', () => {
  it('takes an item from unknown through pending to stored, and leaves no marker', async () => {
    const app = await start();
    expect(await app.status(note(1))).toBeUndefined();
    expect(await app.has(note(1))).toBe(false);

    expect(await app.append(note(1))).toBe('pending');
    expect(await app.status(note(1))).toBe('pending');
    expect(await app.has(note(1))).toBe(true);
    expect(await stored()).toEqual([]);

    await app.settle();
    expect(await app.status(note(1))).toBe('stored');
    expect(await app.has(note(1))).toBe(true);
    expect(await keysOf(app.name)).toEqual([streamOf(app.name)]);
    expect(await servers.redis.call('XLEN', streamOf(app.name))).toBe(0);
  });

  it('gives each of many questions in one turn its own answer', async () => {
    const app = await start();
    const isAppended = ({ id }) => id % 3 === 2;
    await Promise.all(notes(600).filter(isAppended).map(app.append));
    expect(await Promise.all(notes(600).map(app.has))).toEqual(notes(600).map(isAppended));
  });

  it('keeps the types in an item, and what it held when it was appended', async () => {
    const app = await start();
    const item = {
      ...note(1),
      at: new Date(5),
      big: 2n ** 60n,
      bytes: Buffer.from('a'),
      map: new Map([[1, 2]]),
    };
    const appended = app.append(item);
    item.text = 'changed';
    await appended;
    await app.settle();
    expect(app.batches).toEqual([[{ ...item, text: 'hello' }]]);
  });

  it('takes owners and keys of any text, up to their limit', async () => {
    const ids = ['', '€'.repeat(85), 'a\0\r\n{b}', '😀'];
    const idOf = ({ id }) => ids[id - 1]!;
    const app = await start({ owner: idOf, key: idOf });
    await app.appendAll([...notes(4), ...notes(4)]);
    expect(await servers.redis.call('XLEN', streamOf(app.name))).toBe(4);
    expect(await Promise.all(notes(4).map(app.status))).toEqual(Array(4).fill('pending'));
    await app.settle();
    expect(await stored()).toEqual([1, 2, 3, 4]);
    expect(await keysOf(app.name)).toEqual([streamOf(app.name)]);
  });

  it('sends concurrent appends in one script call, and a repeat adds no entry', async () => {
    const app = await start();
    await app.append(note(1));
    await servers.redis.call('CONFIG', 'RESETSTAT');
    await app.appendAll([...notes(400), ...notes(100)]);
    const stats = await servers.redis.call('INFO', 'commandstats');
    expect(stats).toContain('cmdstat_xadd:calls=399,');
    // The count includes the scripts that this and other patterns run periodically.
    expect(Number(/cmdstat_evalsha:calls=(\d+)/.exec(stats)![1])).toBeLessThan(20);
  });

  it('refuses what does not fit in the backlog, keeps what does, and still takes a repeat', async () => {
    const app = await start({ maxBacklog: 3 });
    const results = await Promise.allSettled(notes(4).map(app.append));
    expect(results).toMatchObject([
      ...Array(3).fill({ value: 'pending' }),
      { reason: { code: 'overloaded', status: 503 } },
    ]);
    expect(await app.append(note(2))).toBe('pending');
    expect(await app.status(note(4))).toBeUndefined();
    await app.settle();
    expect(await stored()).toEqual([1, 2, 3]);
    expect(await app.append(note(4))).toBe('pending');
    expect(await app.metric('buffer_appends_total', { path: 'full' })).toBe(1);
  });

  it("joins the caller's transaction, and is undone with it", async () => {
    const app = await start();
    const undone = app.database.transaction(async () => {
      expect(await app.append(note(1))).toBe('stored');
      throw new Error('undo');
    });
    await expect(undone).rejects.toThrow('undo');
    await app.settle();
    expect(await stored()).toEqual([]);
  });

  it('says what is wrong with an item or a definition', async () => {
    const app = await start();
    await expect(app.append({ ...note(1), id: undefined! })).rejects.toThrow('key and owner');
    await expect(app.append(note(1, 'x'.repeat(70_000)))).rejects.toThrow('64 KiB');
    const orphan = defineWriteBuffer<number>({ name: 'orphan', key: (id) => id });
    await expect(app.writes.append(orphan, 1)).rejects.toThrow('@Drains');

    @Injectable()
    class Twice {
      @Drains(orphan) async one() {}
      @Drains(orphan) async two() {}
    }
    const Closing = { provide: 'closing', inject: [Shutdown], useFactory: (s) => (shutdown = s) };
    let shutdown!: Shutdown;
    await expect(startApp({ ...servers, providers: [Twice, Closing] })).rejects.toThrow(
      'Twice.two is a second drain',
    );
    await shutdown.onApplicationShutdown();
  });
});

describe('the trigger', () => {
  it('drains once enough wait across instances, and not before', async () => {
    const options = { name: freshName(), drainAt: 100 };
    const [a, b] = [await start(options), await start(options)];
    await a.appendAll(notes(60));
    await b.appendAll(notes(39, 61));
    await a.writes.awaitDrain(a.buffer, note(1), '700ms');
    expect(await stored()).toEqual([]);

    await b.append(note(100));
    await a.writes.awaitDrain(a.buffer, note(1), '10s');
    expect([...a.batches, ...b.batches].map(idsOf)).toEqual([idsOf(notes(100))]);
  });

  it('drains a lone item in time, also on an instance that never appended', async () => {
    const name = freshName();
    const [writer, drainer] = [await start({ name }), await start({ name, drainAfter: '500ms' })];
    const began = performance.now();
    await writer.append(note(1));
    await writer.writes.awaitDrain(writer.buffer, note(1), '10s');
    expect(performance.now() - began).toBeGreaterThan(490);
    expect(await stored()).toEqual([1]);
    expect(drainer.batches).toEqual([[note(1)]]);
  });

  it('takes no lock while it is idle, and looks at the buffer twice a second', async () => {
    const app = await start({ drainAfter: '500ms' });
    const began = performance.now();
    await servers.redis.call('CONFIG', 'SET', 'slowlog-log-slower-than', 0, 'slowlog-max-len', 1e4);
    await sleep(1_100);
    const log = await servers.redis.call('SLOWLOG', 'GET', -1);
    const halfSeconds = Math.ceil((performance.now() - began) / 500);
    await servers.redis.call('CONFIG', 'SET', 'slowlog-log-slower-than', -1);

    const commands = log
      .map(([, , , args]) => args.join(' '))
      .filter((line) => line.includes(app.name));
    const looks = commands.filter((line) => line.startsWith('XLEN'));
    expect(looks.length).toBeGreaterThan(0);
    expect(looks.length).toBeLessThanOrEqual(halfSeconds + 1);
    expect(commands.join()).not.toContain('lock:');
  });

  it('ends a wait when the shutdown begins', async () => {
    const app = await start();
    await app.append(note(1));
    const waiting = app.writes.awaitDrain(app.buffer, note(1), '1h');
    app.app.get(Shutdown).begin();
    await waiting;
    expect(await app.status(note(1))).toBe('pending');
  });

  it('finishes the batch in hand before it closes', async () => {
    const app = await start({ drainAt: 1 });
    const [reached, proceed] = [latch(), latch()];
    app.hooks.before = () => (reached.open(), proceed.opened);
    await app.append(note(1));
    await reached.opened;
    const closed = app.app.close();
    proceed.open();
    await closed;
    expect(await stored()).toEqual([1]);
    expect(await servers.redis.call('XLEN', streamOf(app.name))).toBe(0);
  });
});

describe('dead letters', () => {
  const bad = note(250, TOO_LONG);
  const widen = () => servers.mysql.query('ALTER TABLE notes MODIFY text VARCHAR(50) NOT NULL');
  afterEach(() => servers.mysql.query(`DROP TABLE IF EXISTS notes; ${CREATE_NOTES}`));

  it('stores 499 good rows and sets the bad one aside, uncut', async () => {
    const app = await start();
    await app.appendAll(notes(500).with(249, bad));
    expect(await app.metric('buffer_depth')).toBe(500);
    await until(async () => (await app.metric('buffer_oldest_age_seconds'))! > 0);
    await app.settle();

    expect(await stored()).toEqual(idsOf(notes(500).toSpliced(249, 1)));
    expect(await app.deadLetters.list(10)).toMatchObject([
      {
        buffer: app.name,
        owner: '50',
        key: '250',
        item: bad,
        reason: expect.stringContaining('too long'),
      },
    ]);
    expect(await app.status(bad)).toBe('failed');
    expect(await app.has(bad)).toBe(false);
    const names = ['depth', 'oldest_age_seconds', 'dead_letters', 'drained_total'];
    expect(await Promise.all(names.map((name) => app.metric(`buffer_${name}`)))).toEqual([
      0, 0, 1, 500,
    ]);
  });

  it('keeps a letter whose retry is refused, and removes one whose retry is stored', async () => {
    const app = await start();
    await app.append(bad);
    await app.settle();
    const [{ id }] = await app.deadLetters.list(1);
    expect(await app.deadLetters.retry(id)).toMatchObject({ status: 'failed' });
    expect(await app.deadLetters.list(10)).toMatchObject([{ id }]);

    await widen();
    expect(await app.deadLetters.retry(id)).toEqual({ status: 'stored' });
    expect(await app.deadLetters.list(10)).toEqual([]);
    expect(await app.status(bad)).toBe('stored');
  });

  it('still reports a discarded item as failed, and lets a repeat try again', async () => {
    const app = await start();
    await app.append(bad);
    await app.settle();
    const [{ id }] = await app.deadLetters.list(1);
    await app.deadLetters.discard(id);
    expect(await app.deadLetters.list(10)).toEqual([]);
    expect(await app.deadLetters.retry(id)).toBeUndefined();
    expect(await app.status(bad)).toBe('failed');

    await app.append(bad);
    expect(await app.status(bad)).toBe('pending');
    await app.settle();
    expect(await app.deadLetters.list(10)).toHaveLength(1);

    await widen();
    await app.append(bad);
    await app.settle();
    expect(await app.status(bad)).toBe('stored');
    expect(await app.writes.unstoredOf(app.buffer, bad.author)).toEqual([]);
  });

  it('keeps entries that it cannot read, byte for byte, and drains those behind them', async () => {
    const app = await start();
    const add = (...fields) => servers.redis.call('XADD', streamOf(app.name), '*', ...fields);
    const record = (id, body) =>
      Buffer.from(`${'\0'.repeat(8)}\x01${id}\x01${id}${body}`, 'latin1');
    await add('9', record(7, 'from the future'));
    await add('1', record(8, '\x93\x01'));
    await add('something', 'else entirely');
    await app.append(note(1));
    await app.settle();

    expect(await stored()).toEqual([1]);
    const letters = await servers.mysql.query('SELECT body FROM breakwater_dead_letters');
    expect(letters.map(({ body }) => body.toString('latin1')).sort()).toEqual([
      'from the future',
      expect.stringContaining('else entirely'),
      '\x93\x01',
    ]);
    expect(await app.status(note(7))).toBe('failed');
  });

  const failing = (sql) => (app) => (app.hooks.before = () => app.database.query(sql));
  it.each([
    ['a missing table', failing('SELECT 1 FROM missing')],
    ['a missing column', failing('SELECT missing FROM notes')],
    ['a missing grant', failing('SELECT 1 FROM mysql.user')],
    ['a column left out', failing('INSERT INTO notes (id) VALUES (0)')],
    ['a bug in the drain method', (app) => (app.hooks.after = () => app.missing())],
  ])('holds the backlog through %s', async (_, breakDrain) => {
    const app = await start({ drainAt: 3 });
    breakDrain(app);
    await app.appendAll(notes(3));
    await app.untilHealth('down');
    // Enough for the batch to shrink to one entry.
    for (let attempt = 0; attempt < 15; attempt++) await expect(app.settle()).rejects.toThrow();
    expect(await app.deadLetters.list(10)).toEqual([]);
    expect(await app.status(note(1))).toBe('pending');

    app.hooks.before = app.hooks.after = undefined;
    await app.settle();
    expect(await stored()).toEqual([1, 2, 3]);
    await app.untilHealth('up');
  });
});

describe('races', () => {
  it('finds an item that is drained between two of its look-ups', async () => {
    const app = await start();
    await app.append(note(1));
    const drainAfterLooking = async () => {
      const isStored = await app.isStored(note(1));
      await app.settle();
      return isStored;
    };
    expect(await app.writes.statusOf(app.buffer, note(1), drainAfterLooking)).toBe('pending');
  });

  it('finds a failed item that is retried between two of its look-ups', async () => {
    const app = await start();
    app.hooks.before = () => app.database.execute(`SIGNAL SQLSTATE '45000'`);
    await app.append(note(1));
    await app.settle();
    app.hooks.before = undefined;
    const retryAfterLooking = async () => {
      const isStored = await app.isStored(note(1));
      await app.deadLetters.retry((await app.deadLetters.list(1))[0].id);
      return isStored;
    };
    expect(await app.writes.statusOf(app.buffer, note(1), retryAfterLooking)).toBe('failed');
  });

  it('stays stored while a repeat waits', async () => {
    const app = await start();
    await app.append(note(1));
    await app.settle();
    expect(await app.append(note(1))).toBe('pending');
    expect(await app.status(note(1))).toBe('stored');
  });

  /** Pauses a drain of `app` after it reads its batch. Returns a function that lets it finish. */
  async function holdDrain(app) {
    const [reached, proceed] = [latch(), latch()];
    app.hooks.before = () => {
      app.hooks.before = () => Promise.reject(new Error('no second batch'));
      reached.open();
      return proceed.opened;
    };
    const draining = app.settle().catch(() => {});
    await reached.opened;
    return () => (proceed.open(), draining);
  }

  it('keeps the marker of a newer entry with the same key', async () => {
    const app = await start();
    await app.append(note(1, TOO_LONG));
    const finish = await holdDrain(app);
    await app.append(note(1, 'newer'));
    await finish();
    expect(await app.deadLetters.list(10)).toHaveLength(1);
    expect(await app.status(note(1))).toBe('pending');
  });

  /** Pauses a drain of `app` after it commits, and before it removes the batch from Redis. */
  async function holdRemoval(app) {
    const [reached, proceed] = [latch(), latch()];
    app.hooks.after = () => {
      delete app.hooks.after;
      app.database.afterCommit(() => (reached.open(), proceed.opened));
    };
    const draining = app.settle();
    await reached.opened;
    return () => (proceed.open(), draining);
  }

  it('stores an item that is deleted and appended again before its first entry is removed', async () => {
    const name = freshName();
    const [drainer, writer] = [await start({ name }), await start({ name })];
    await writer.append(note(1));
    const finish = await holdRemoval(drainer);
    await servers.mysql.query('DELETE FROM notes');
    const outcomes = await writer.appendAll([note(1), note(1)]);
    const depth = await writer.metric('buffer_depth');
    await finish();

    expect([outcomes, depth]).toEqual([['pending', 'pending'], 2]);
    expect(await stored()).toEqual([1]);
    expect(await keysOf(name)).toEqual([streamOf(name)]);
  });

  it('stores such an item when a promoted replica does not know that it was read', async () => {
    const name = freshName();
    const [drainer, other] = [await start({ name }), await start({ name })];
    await drainer.append(note(1));
    const finish = await holdRemoval(drainer);
    await servers.redis.call('DEL', streamOf(name).replace(/entries$/, 'read'));
    await servers.mysql.query('DELETE FROM notes');
    await other.append(note(1));
    // Another drain's read position must not substitute for the lost one: it has stored nothing.
    other.hooks.before = () => Promise.reject(new Error('broken'));
    await other.settle().catch(() => {});
    await finish();
    expect(await stored()).toEqual([1]);
  });

  it('bounds what repeats add to a backlog that cannot be drained', async () => {
    const app = await start({ maxBatch: 4 });
    app.hooks.before = () => Promise.reject(new Error('broken'));
    for (let attempt = 0; attempt < 8; attempt++) {
      await app.appendAll([...notes(10), ...notes(10)]);
      await expect(app.settle()).rejects.toThrow('broken');
    }
    expect(await app.metric('buffer_depth')).toBe(14);
  });

  it('remembers how far it has read when a later batch is smaller', async () => {
    const app = await start({ maxBatch: 4 });
    app.hooks.before = () => Promise.reject(new Error('broken'));
    await app.appendAll(notes(4));
    for (let attempt = 0; attempt < 2; attempt++) await app.settle().catch(() => {});
    await app.append(note(4));
    expect(await app.metric('buffer_depth')).toBe(5);
  });

  it('lets a second drainer overtake the first, and neither removes what it did not read', async () => {
    const name = freshName();
    const [slow, fast] = [await start({ name }), await start({ name })];
    await slow.appendAll(notes(50));
    const finish = await holdDrain(slow);
    await fast.settle();
    await fast.appendAll(notes(60));
    await finish();

    expect(await stored()).toEqual(idsOf(notes(50)));
    expect(await fast.metric('buffer_depth')).toBe(60);
    await fast.settle();
    expect(await stored()).toEqual(idsOf(notes(60)));
  });

  it('does not remove an entry that a promoted replica gave the id of one it had read', async () => {
    const app = await start();
    const stream = streamOf(app.name);
    await app.append(note(3));
    const [[readId]] = await servers.redis.call('XRANGE', stream, '-', '+');
    const finish = await holdDrain(app);

    await servers.redis.call('DEL', stream);
    const other = app.app.get(EntryCodec).encode(app.buffer, note(4));
    await servers.redis.call(
      'XADD',
      stream,
      readId,
      other.version,
      packRecords([other]).subarray(4),
    );
    await finish();
    expect(await servers.redis.call('XLEN', stream)).toBe(1);
  });

  it('leaves no marker behind when a promoted replica lacks an earlier removal', async () => {
    const app = await start();
    const stream = streamOf(app.name);
    await app.append(note(2));
    const finish = await holdDrain(app);

    const earlier = app.app.get(EntryCodec).encode(app.buffer, note(1));
    const putEarlierBack = `
      local read = redis.call('XRANGE', KEYS[1], '-', '+')[1]
      redis.call('DEL', KEYS[1])
      redis.call('HSET', KEYS[2], ARGV[1], redis.call('XADD', KEYS[1], '1-0', ARGV[2], ARGV[3]))
      redis.call('XADD', KEYS[1], read[1], unpack(read[2]))`;
    const markers = stream.replace(/entries$/, `pending:${earlier.owner}`);
    const args = [earlier.key, earlier.version, packRecords([earlier]).subarray(4)];
    await servers.redis.call('EVAL', putEarlierBack, 2, stream, markers, ...args);
    await finish();
    delete app.hooks.before;
    await app.settle();
    expect(await keysOf(app.name)).toEqual([stream]);
  });
});
