import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import fc from 'fast-check';
import {
  Batched,
  CachedForDisplay,
  CachedRead,
  defineCache,
  DelayedEvict,
  Health,
  InBackground,
  Locked,
  MayLag,
  registerEncoding,
  Transactional,
} from '../../src/index.js';
import { startApp } from '../support/app.js';
import { latch, until, useServers } from '../support/index.js';

class Fields {
  constructor(public content) {}
}

class Memoizing {
  constructor(public content) {}

  get shown() {
    return ((this as any).memo ??= [this.content]);
  }
}

class Secretive {
  label = 'same for all';
  #content;

  constructor(content) {
    this.#content = content;
  }

  get shown() {
    return this.#content;
  }
}

class Registered extends Secretive {}
registerEncoding(Registered, { encode: (it) => it.shown, decode: (it) => new Registered(it) });

class List extends Array {}

/** How to build each kind of value around its content. */
const WRAPPERS = {
  array: (content) => [content],
  pair: (content) => [content, content],
  object: (content) => ({ content }),
  bare: (content) => Object.assign(Object.create(null), { content }),
  map: (content) => new Map([['content', content]]),
  set: (content) => new Set([content]),
  fields: (content) => new Fields(content),
  memoizing: (content) => new Memoizing(content),
  registered: (content) => new Registered(content),
};
const UNFIT_WRAPPERS = {
  secretive: (content) => new Secretive(content),
  closure: (content) => ({ shown: () => content }),
  hidden: (content) => Object.defineProperty({}, 'shown', { value: content }),
  list: (content) => List.of(content),
  tagged: (content) => Object.assign([], { shown: content }),
};
/** No two of these are one key, as `1` and `'1'` would be. */
const KEY_LEAVES = [
  ...[1, 2.5, 'a', 'A', '', '~', 'a\ud83d', 'a\ud83e', true, null].map((leaf) => () => leaf),
  () => new Date(1),
  () => Buffer.from('a'),
];
const LEAVES = [...KEY_LEAVES, ...[undefined, -0, NaN, 2n ** 70n, '1'].map((leaf) => () => leaf)];

/** A function that builds an equal, new value each time. */
function recipes(leaves) {
  const layer = fc.oneof(
    { weight: 6, arbitrary: fc.constantFrom(...Object.keys(WRAPPERS)) },
    { weight: 1, arbitrary: fc.constantFrom(...Object.keys(UNFIT_WRAPPERS)) },
  );
  return fc
    .tuple(fc.nat(leaves.length - 1), fc.array(layer, { maxLength: 3 }))
    .map(([leaf, layers]) => ({
      leaf,
      layers,
      isFit: layers.every((name) => name in WRAPPERS),
      build: () =>
        layers.reduce((it, name) => (WRAPPERS[name] ?? UNFIT_WRAPPERS[name])(it), leaves[leaf]()),
    }));
}

/** All that a caller can see of a value. `asKey` leaves out what keys are documented to ignore. */
function observe(value, asKey = false) {
  const inner = (part) => observe(part, asKey);
  if (typeof value === 'function') return ['function', inner(value())];
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Date || Buffer.isBuffer(value))
    return [value.constructor.name, value.toJSON()];
  const isLiteral = asKey && (value instanceof Fields || !value.constructor);
  const type = isLiteral ? 'Object' : value.constructor?.name;
  if ('shown' in value) return [type, inner(value.shown)];
  return [type, ...(value[Symbol.iterator] ? [...value] : Object.entries(value)).map(inner)];
}

/** Changes whatever of a value can be changed, as a careless caller might. */
function vandalize(value) {
  if (typeof value !== 'object' || value === null) return;
  if (Buffer.isBuffer(value)) return void value.fill(0);
  const parts = value[Symbol.iterator] ? [...value] : Object.values(value);
  for (const part of [...parts, value.shown]) vandalize(part);
  for (const change of [
    () => value.setTime(9),
    () => value.clear(),
    () => value.push('vandal'),
    () => (value.content = 'vandal'),
  ]) {
    try {
      change();
    } catch {
      // It is frozen, or has no such method.
    }
  }
}

/** The method under test. Each run of the property replaces it. */
let method: (run: number, argument: any) => any;

const one = defineCache<any, any>({ name: 'one' });
const many = defineCache<any, any>({ name: 'many' });
const each = (items) => new Map<any, any>(items.map((item) => [item, method(item[0], item[1])]));

/** As another library's decorator might: the method's parameters are then out of sight. */
function Traced(_prototype, _name, descriptor) {
  const traced = descriptor.value;
  descriptor.value = function () {
    // eslint-disable-next-line prefer-rest-params
    return traced.apply(this, arguments);
  };
}

@Injectable()
class Subject {
  @CachedRead(one) @Traced async translated(_id: number, language: string = 'en') {
    return language;
  }

  @CachedRead(one) async cached(run: number, argument: any) {
    return method(run, argument);
  }

  @CachedRead(many, { many: true }) async cachedMany(items: any[]) {
    return each(items);
  }

  @CachedForDisplay({ ttl: '1m' }) async displayed(run: number, argument: any) {
    return method(run, argument);
  }

  @Batched() async batched(items: any[]) {
    return each(items);
  }

  @Locked() @Transactional() async locked(run: number, argument: any) {
    return method(run, argument);
  }

  @InBackground() @MayLag() async inBackground(run: number, argument: any) {
    return method(run, argument);
  }

  @DelayedEvict(one) async evicting(run: number, argument: any) {
    return method(run, argument);
  }

  @CachedForDisplay({ loadTimeout: '100ms' }) async impatient() {
    return method(0, undefined);
  }

  @Batched() async rowsOf(ids: Buffer[], _language?: string) {
    return new Map(ids.map((id) => [Buffer.from(id), { id: id.toString() }]));
  }

  @CachedRead(one, { key: (query) => query.page }) async byKey(query) {
    return query.page;
  }
}

const servers = useServers({ sharedMysql: true });
let apps, subjects: Subject[];
let lastRun = 0;

beforeAll(async () => {
  apps = await Promise.all([1, 2].map(() => startApp({ ...servers, providers: [Subject] })));
  subjects = apps.map((app) => app.get(Subject));
  await until(() => apps.every((app) => app.get(Health).report().cache.status === 'up'));
});
afterAll(() => Promise.all(apps.map((app) => app.close())));

const direct = (name) => (subject, run, argument) => subject[name](run, argument);
const inList = (name) => async (subject, run, argument) => {
  const item = [run, argument];
  return (await subject[name]([item])).get(item);
};
const REFUSAL = /cannot (hold|be copied).* (registerEncoding|plain (data|values))/;

it.each([
  ['@CachedRead', direct('cached'), 150],
  ['@CachedRead of many', inList('cachedMany'), 150],
  ['@CachedForDisplay', direct('displayed'), 150],
  ['@Batched', inList('batched'), 300],
  ['@Locked and @Transactional', direct('locked'), 5],
  ['@InBackground and @MayLag', direct('inBackground'), 20],
  ['@DelayedEvict', direct('evicting'), 10],
])('%s gives what the plain method gives, or refuses with advice', async (name, call, numRuns) => {
  const behaviours = fc.constantFrom('returns', 'returns', 'shares', 'throws');
  const keys = fc.array(recipes(KEY_LEAVES), { minLength: 1, maxLength: 3 });
  let compared = 0;

  const property = fc.asyncProperty(
    behaviours,
    keys,
    recipes(LEAVES),
    async (does, args, value) => {
      const run = ++lastRun;
      const failure = new Error('failed');
      // Made for each batch, as a row that two items of one query have in common.
      let common;
      method = (_, argument) => {
        if (does === 'throws') throw failure;
        if (does !== 'shares' || name !== '@Batched') common = undefined;
        common ??= { value: value.build() };
        return { saw: observe(argument, true), ...common };
      };

      // Misses side by side, then hits in memory, then hits in Redis.
      for (const subject of [subjects[0], subjects[0], subjects[1]]) {
        common = undefined;
        const calls = [...args, ...args];
        const results = await Promise.allSettled(
          calls.map((key) => call(subject, run, key.build())),
        );
        results.forEach((result, index) => {
          if (result.status === 'rejected') {
            if (does === 'throws' && result.reason === failure) return;
            expect(result.reason.message).toMatch(REFUSAL);
            return expect([calls[index].isFit, value.isFit]).toContain(false);
          }
          const plain = { saw: observe(calls[index].build(), true), value: value.build() };
          const [got, wanted] = [observe(result.value), observe(plain)];
          if (!isDeepStrictEqual(got, wanted)) expect(got).toStrictEqual(wanted);
          compared++;
          // What cannot be copied stays shared, if the method gave it to two items of a batch.
          if (value.isFit || does !== 'shares') vandalize(result.value);
        });
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns, endOnFailure: true });
  expect(compared).toBeGreaterThan(numRuns * 3);
});

it.each(['cached', 'displayed'])(
  '%s reads its arguments as they were at the call',
  async (name) => {
    method = (_, query) => query.page;
    const [run, query] = [++lastRun, { page: 0 }];
    const pages = [1, 2].map((page) => subjects[0][name](run, Object.assign(query, { page })));
    expect(await Promise.all(pages)).toEqual([1, 2]);
  },
);

it('keeps apart figures for display whose arguments differ only in order', async () => {
  method = (_, order) => Object.keys(order);
  const run = ++lastRun;
  expect(await subjects[0].displayed(run, { name: 'ASC', id: 'ASC' })).toEqual(['name', 'id']);
  expect(await subjects[0].displayed(run, { id: 'ASC', name: 'ASC' })).toEqual(['id', 'name']);
});

it('refuses a call that may rely on a default value which a wrapper hides', async () => {
  await expect(subjects[0].translated(0)).rejects.toThrow('may have a default value');
  expect(await subjects[0].translated(0, 'fr')).toBe('fr');
});

it('caches nothing under a { key } that changed before its load', async () => {
  const query = { page: 'first' };
  const reading = subjects[0].byKey(query);
  query.page = 'second';
  await expect(reading).rejects.toThrow('changed before it was loaded');
  expect(await subjects[0].byKey({ page: 'first' })).toBe('first');
});

it('loads a figure for display again once its load has outlived loadTimeout', async () => {
  const [began, gate] = [latch(), latch()];
  method = () => (began.open(), gate.opened.then(() => 'late'));
  const first = subjects[0].impatient();
  await began.opened;
  method = () => 'next';
  expect(await subjects[0].impatient()).toBe('next');
  gate.open();
  expect(await first).toBe('late');
});

describe('@Batched', () => {
  it('finds rows by Buffer keys, and gives two callers of one id a row each', async () => {
    const id = Buffer.from('a');
    const keys = [id, id, Buffer.from('a')];
    const found = await Promise.all(keys.map((key) => subjects[0].rowsOf([key])));
    const rows = found.map((map, index) => map.get(keys[index]));
    expect([rows, new Set(rows).size]).toEqual([Array(3).fill({ id: 'a' }), 3]);
  });

  it('refuses a second argument, which the batch would lose', async () => {
    await expect(subjects[0].rowsOf([], 'en')).rejects.toThrow('takes one list and nothing else');
  });
});
