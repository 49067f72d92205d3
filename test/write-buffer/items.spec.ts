import { Decimal } from 'decimal.js';
import fc from 'fast-check';
import { Column, Entity, PrimaryColumn } from 'typeorm';
import { RedisConnections } from '../../src/common/redis/index.js';
import { parseEntry } from '../../src/common/write-buffer/stream-format.js';
import { registerEncoding } from '../../src/index.js';
import { useServers } from '../support/index.js';
import version1 from './fixtures/version-1.json';
import {
  CREATE_NOTES,
  freshName,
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
const holding = (value: unknown, id = 1) => ({ ...note(id), value });
const markersOf = (name: string, owner: string) =>
  streamOf(name).replace(/entries$/, `pending:${owner}`);

class Money {
  constructor(readonly cents: number) {}
}
class Secret {
  #code = 1;
  reveal = () => this.#code;
}
@Entity()
class Tag {
  @PrimaryColumn('int') id!: number;
  @Column('text') name!: string;
}
registerEncoding(Decimal, { encode: (one) => one.valueOf(), decode: (text) => new Decimal(text) });

/** Describes everything about a value that a drain method could observe. */
function describeValue(value: any): unknown {
  if (Object(value) !== value) return value;
  if (value instanceof Decimal) return { decimal: value.valueOf() };
  if (Buffer.isBuffer(value)) return { bytes: value.toString('hex') };
  const parts = value instanceof Map || value instanceof Set ? [...value] : [];
  return {
    prototype: Object.getPrototypeOf(value)?.constructor.name,
    time: value instanceof Date ? value.getTime() : undefined,
    parts: parts.map(describeValue),
    fields: Reflect.ownKeys(value).map((name) => [name, describeValue(value[name])]),
  };
}

beforeAll(() => servers.mysql.query(CREATE_NOTES));
afterEach(async () => {
  await stopNotesApps();
  await servers.mysql.query('DELETE FROM notes; DELETE FROM breakwater_dead_letters');
});

describe('an item', () => {
  const text = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 80, size: 'max' }),
    fc.constantFrom('__proto__', 'constructor', 'hasOwnProperty', 'toJSON', '\ud83d', 'a', '1'),
  );
  const hiddenField = { value: 1, enumerable: false };
  const odd = fc.constantFrom<() => unknown>(
    () => -0,
    () => () => 1,
    () => Symbol(),
    () => new Money(1),
    () => new Secret(),
    () => new Decimal('0.1'),
    () => new URL('http://localhost'),
    () => new Error('a'),
    () => new Uint8Array(1),
    () => Array(2),
    () => Object.assign([1], { field: 1 }),
    () => Object.assign(new Map(), { field: 1 }),
    () => Object.assign(new Date(1), { field: 1 }),
    () => Object.create(null),
    () => Object.defineProperty({}, 'hidden', hiddenField),
    () => ({ [Symbol()]: 1 }),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(text, fc.double(), fc.integer(), fc.bigInt(), fc.date(), fc.boolean()),
      fc.constantFrom(null, undefined, Buffer.from('bytes'), new Date(NaN)),
      odd.map((make) => make()),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.array(tie('value'), { maxLength: 2 }).map((parts) => new Set(parts)),
      fc.tuple(tie('value'), tie('value')).map((pair) => new Map([pair])),
      fc.array(fc.tuple(text, tie('value')), { maxLength: 2 }).map(Object.fromEntries),
    ),
  }));

  it('reaches the drain method the same, or is refused by append', async () => {
    const app = await start();
    const items = fc.sample(value, { seed: 1, numRuns: 2_000 }).map((one, id) => holding(one, id));
    const results = await Promise.allSettled(items.map(app.append));
    await app.settle();

    const accepted = items.filter((_, index) => results[index]!.status === 'fulfilled');
    const drained = app.batches.flat().sort((a, b) => a.id - b.id);
    expect(drained.map(({ id }) => id)).toEqual(accepted.map(({ id }) => id));
    accepted.forEach((item, at) => expect(describeValue(drained[at])).toEqual(describeValue(item)));
    expect(accepted.length).toBeGreaterThan(1_000);
    const refusals = results.flatMap((one) => (one.status === 'rejected' ? one.reason : []));
    expect(refusals.filter((error) => !/cannot hold/.test(error.message))).toEqual([]);
  });

  it('is refused with advice if another process could not revive it', async () => {
    const app = await start();
    await expect(app.append(holding(new Money(1)))).rejects.toThrow('registerEncoding(Money');
    const cycle = holding(0);
    cycle.value = cycle;
    await expect(app.append(cycle)).rejects.toThrow('circular');
    expect(await app.status(note(1))).toBeUndefined();
  });

  it('keeps entities and registered classes, on another instance and as a dead letter', async () => {
    const options = { name: freshName(), entities: [Tag] };
    const [a, b] = [await start(options), await start(options)];
    const values = [Object.assign(new Tag(), { id: 1, name: 'a' }), new Decimal('0.1')];
    const item = { ...holding(values), text: TOO_LONG };
    await a.appendAll([item, item]);
    expect(await b.metric('buffer_depth')).toBe(1);
    expect((await b.writes.unstoredOf(b.buffer, 1))[0]!.item).toStrictEqual(item);
    await b.settle();
    expect(b.batches).toStrictEqual([[item]]);
    expect((await b.deadLetters.list(1))[0]!.item).toStrictEqual(item);
  });

  it.each([1, -0])('is changed neither by its caller nor by a drain (with %p)', async (number) => {
    const app = await start();
    const bytes = Buffer.from('a');
    app.hooks.before = ([item]: any) => item.value[0].fill('c');
    const appended = app.append({ ...holding([bytes, number]), text: TOO_LONG });
    bytes.fill('b');
    await appended;
    await app.settle();
    expect(await app.deadLetters.list(1)).toMatchObject([
      { item: { value: [Buffer.from('a'), number] } },
    ]);
  });
});

describe('a key', () => {
  const withKeys = (keys: unknown[]) => {
    const idOf = ({ id }) => keys[id - 1];
    return start({ owner: idOf, key: idOf });
  };

  it('stands for no other key', async () => {
    const keys = [
      ...['\ud83d', '\ud83e', '\ufffd', '~"\\ud83d"', '\uffff~"\\ud83d"'],
      ...['x'.repeat(300), 'x'.repeat(301), '€'.repeat(100), '€'.repeat(101)],
      ...[[1, 'a'], '1,a', '~["1","a"]', Buffer.from([255]), Buffer.from([254]), new Date(1)],
    ];
    const app = await withKeys(keys);
    for (const item of notes(keys.length)) {
      expect(await app.status(item)).toBeUndefined();
      await app.append({ ...item, text: TOO_LONG });
      expect(await app.status(item)).toBe('pending');
    }
    await app.settle();
    for (const item of notes(keys.length)) expect(await app.status(item)).toBe('failed');
    expect(await app.deadLetters.list(20)).toContainEqual(
      expect.objectContaining({ key: '~Date(1)' }),
    );
    expect(await servers.redis.call('KEYS', markersOf(app.name, '*'))).toEqual([]);
  });

  it('equals what a cache would hold equal', async () => {
    const app = await withKeys([7, [7, 'a'], '7', 7n, ['7', 'a']]);
    await app.appendAll(notes(2));
    expect(await Promise.all(notes(3, 3).map(app.status))).toEqual(Array(3).fill('pending'));
    expect(await app.writes.unstoredOf(app.buffer, [7n, 'a'])).toHaveLength(1);
  });

  it.each([NaN, null, undefined])('cannot be %p', async (key) => {
    await expect((await withKeys([key])).append(note(1))).rejects.toThrow('field of the item');
  });
});

// The fixture holds what the first release wrote for these items, at this time, with these keys.
describe('the first version of the format', () => {
  const acceptedAt = 1798675200000;
  const extras = { at: new Date(5), big: 2n ** 70n, bytes: Buffer.from('a') };
  const items = [{ ...note(1), ...extras, map: new Map([[1, new Set([2])]]) }, note(2), note(3)];
  const owners = [1, '~owner', 3];
  const keys = [1, '~two', 'x'.repeat(201)];
  const records = version1.map(({ record }) => Buffer.from(record, 'base64'));
  const entries = records.map((record) => parseEntry([Buffer.from('1'), record]));
  const stream = streamOf('released');
  const startReleased = () =>
    start({ name: 'released', owner: ({ id }) => owners[id - 1], key: ({ id }) => keys[id - 1] });

  async function expectUnstored(app, status: string) {
    for (const [index, item] of items.entries()) {
      expect(await app.status(item)).toBe(status);
      expect(await app.has(item)).toBe(status === 'pending');
      expect(await app.writes.unstoredOf(app.buffer, owners[index])).toEqual([
        { item, status, acceptedAt: new Date(acceptedAt) },
      ]);
    }
  }

  it('is found while it waits, drained whole, and cleared', async () => {
    for (const [index, record] of records.entries()) {
      const id = await servers.redis.call('XADD', stream, '*', '1', record);
      await servers.redis.call('HSET', markersOf('released', `${owners[index]}`), keys[index], id);
    }
    const app = await startReleased();
    await expectUnstored(app, 'pending');
    await app.appendAll(items);
    await app.settle();
    expect(app.batches).toEqual([items]);
    expect(await servers.redis.call('KEYS', '*:buffer:released:*')).toEqual([stream]);
  });

  it('is found as a dead letter, which a retry or a repeat clears', async () => {
    const app = await startReleased();
    const rows = entries.map(({ owner, key, body }, index) => {
      const fingerprint = Buffer.from(version1[index]!.fingerprint, 'hex');
      return [fingerprint, 'released', '1', owner, key, body, 'too long', acceptedAt, acceptedAt];
    });
    await app.database.execute(
      `INSERT INTO breakwater_dead_letters
         (fingerprint, buffer, version, owner, item_key, body, reason, accepted_at, failed_at)
       VALUES ?`,
      [rows],
    );
    await expectUnstored(app, 'failed');
    const [last] = await app.deadLetters.list(1);
    expect(await app.deadLetters.retry(last!.id)).toEqual({ status: 'stored' });
    await app.appendAll(items.slice(0, 2));
    await app.settle();
    expect([await storedIds(servers.mysql), await app.deadLetters.list(9)]).toEqual([
      [1, 2, 3],
      [],
    ]);
  });

  it('is still written for plain items, so that the first release can drain them', async () => {
    const app = await startReleased();
    await app.appendAll(items);
    const written = await app.app.get(RedisConnections).main.client.xrangeBuffer(stream, '-', '+');
    expect(written.map(([, fields]) => ({ ...parseEntry(fields), acceptedAt }))).toEqual(entries);
    await app.settle();
  });
});
