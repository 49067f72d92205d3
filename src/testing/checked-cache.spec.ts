import { AsyncLocalStorage } from 'node:async_hooks';
import { Injectable, NotFoundException } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import {
  Batched,
  CachedForDisplay,
  CachedRead,
  Caches,
  defineCache,
  DelayedEvict,
  Locked,
  MayLag,
  Transactional,
} from '../index.js';
import { BreakwaterTestingModule, type BreakwaterTestingOptions, settle } from './index.js';

interface User {
  name: string;
  site?: string;
}

const plain = defineCache<string, User>({ name: 'plain', ttl: '10m' });
const tagged = defineCache<string, User>({ name: 'tagged', tags: (user) => [user?.site] });
const byRow = defineCache<string, User>({
  name: 'by-row',
  dependsOn: { 'users.id': (_user, id) => id },
});
const byTable = defineCache<string, User>({
  name: 'by-table',
  table: { name: 'users', key: 'id' },
});

@Injectable()
class Users {
  readonly rows = new Map<string, User>([
    ['ann', { name: 'Ann', site: 'north' }],
    ['bob', { name: 'Bob', site: 'south' }],
  ]);

  async load(id: string) {
    return this.rows.get(id.toLowerCase()) ?? null;
  }

  write(id: string, name: string) {
    this.rows.set(id.toLowerCase(), { ...this.rows.get(id.toLowerCase()), name });
  }

  @CachedRead(plain)
  async find(id: string) {
    return this.load(id);
  }

  @CachedRead(plain, { key: (request: { id: string }) => request.id })
  async findFor(request: { id: string }) {
    return this.load(request.id);
  }

  @CachedRead(plain, { many: true })
  @Batched()
  async findMany(ids: string[]) {
    return new Map(ids.map((id) => [id, this.rows.get(id)]));
  }

  @CachedRead(tagged)
  async findTagged(id: string) {
    return this.load(id);
  }

  @CachedRead(byRow)
  async findByRow(id: string) {
    return this.load(id);
  }

  @CachedRead(byTable)
  async findByTable(id: string) {
    return this.load(id);
  }

  @CachedForDisplay()
  @MayLag()
  async count() {
    return this.rows.size;
  }

  @Locked()
  @DelayedEvict(plain)
  async evictingKey(_id: string, work: () => unknown) {
    return work();
  }

  @DelayedEvict(plain, { keys: (ids: string[]) => ids })
  async evictingKeys(ids: string[]) {
    return ids;
  }

  @DelayedEvict(plain, { all: true })
  async evictingAll() {}

  @DelayedEvict(plain, { writeThrough: true })
  async writingThrough(id: string, name: string) {
    this.write(id, name);
  }

  @DelayedEvict({ tags: (_: void, site: string) => [site] })
  async evictingSite(_site: string) {}

  @DelayedEvict()
  async evictingRows(work: () => unknown) {
    return work();
  }

  @Transactional()
  async inTransaction(work: () => unknown) {
    return work();
  }
}

async function start(options: BreakwaterTestingOptions = {}) {
  const app = await Test.createTestingModule({
    imports: [BreakwaterTestingModule.forRoot({ cache: 'checked', ...options })],
    providers: [Users],
  }).compile();
  return { app, users: app.get(Users), caches: app.get(Caches) };
}

function latch() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

let { app, users, caches } = {} as Awaited<ReturnType<typeof start>>;
beforeEach(async () => void ({ app, users, caches } = await start()));
afterEach(() => void jest.useRealTimers());

describe('a hit whose loader now disagrees', () => {
  it.each<[string, () => Promise<unknown>]>([
    ['one key', () => users.find('ann')],
    ['{ key }', () => users.findFor({ id: 'ann' })],
    ['{ many }', () => users.findMany(['bob', 'ann'])],
    ['getOrLoad', () => caches.getOrLoad(plain, 'ann', (id) => users.load(id))],
  ])('rejects with the cache, the key, the difference and the cure: %s', async (_, read) => {
    expect(await read()).toEqual(await read());
    users.write('ann', 'Anne');
    await expect(read()).rejects.toThrow(
      'The cache "plain" holds an outdated value for the key "ann":\n' +
        "  value.name: cached 'Ann', now 'Anne'\nAdd @DelayedEvict(cache)",
    );
  });

  it('rejects if "not found" was cached', async () => {
    await users.find('cy');
    users.write('cy', 'Cy');
    await expect(users.find('cy')).rejects.toThrow("value: cached null, now { name: 'Cy' }");
  });

  it('shows three differences at most', async () => {
    const lists = defineCache<void, number[]>({ name: 'lists' });
    await caches.getOrLoad(lists, undefined, async () => [1, 2, 3, 4, 5]);
    await expect(caches.getOrLoad(lists, undefined, async () => [])).rejects.toThrow(
      'value[2]: cached 3, now undefined\n  and 2 more',
    );
  });

  it('rejects if the loader throws "not found", but not if it fails', async () => {
    const read = (error: Error) => caches.getOrLoad(plain, 'ann', () => Promise.reject(error));
    await users.find('ann');
    expect(await read(new Error('The database is down.'))).toMatchObject({ name: 'Ann' });
    await expect(read(new NotFoundException())).rejects.toThrow('its loader now throws');
  });

  it('says what production does for a cache with rows, and is cured by settle', async () => {
    await app.init();
    await users.findByRow('ann');
    users.write('ann', 'Anne');
    await expect(users.findByRow('ann')).rejects.toThrow(
      /Add @DelayedEvict\(\) .* users within 2 s.* settle\(app\)/,
    );
    await settle(app);
    expect(await users.findByRow('ann')).toMatchObject({ name: 'Anne' });
  });
});

describe('an eviction', () => {
  const ALL = ['plain ann', 'plain bob', 'tagged ann', 'tagged bob', 'by-row ann', 'by-table ann'];
  const definitions = { plain, tagged, 'by-row': byRow, 'by-table': byTable };
  const parse = (entry: string) => {
    const [name, id] = entry.split(' ');
    return [definitions[name as keyof typeof definitions], id] as const;
  };

  it.each<[string, () => Promise<unknown>, string[]]>([
    ['the first argument', () => users.evictingKey('ann', () => {}), ['plain ann']],
    ['another spelling', () => users.evictingKey('ÁNN ', () => {}), ['plain ann']],
    ['{ keys }', () => users.evictingKeys(['bob']), ['plain bob']],
    ['{ all }', () => users.evictingAll(), ['plain ann', 'plain bob']],
    ['{ tags }', () => users.evictingSite('south'), ['tagged bob']],
    ['no arguments', () => users.evictingRows(() => {}), ['by-row ann', 'by-table ann']],
    ['evict', () => caches.evict(tagged, 'ann'), ['tagged ann']],
    ['evict by name', () => caches.evict('plain', 'bob'), ['plain bob']],
    ['evictTags', () => caches.evictTags('north'), ['tagged ann']],
  ])('removes what it names and nothing else: %s', async (_, evict, evicted) => {
    for (const entry of ALL) await caches.getOrLoad(...parse(entry), (id) => users.load(id));
    await evict();
    expect(ALL.filter((entry) => !caches.peek(...parse(entry)))).toEqual(evicted);
  });

  it('reaches an entry that was read under another spelling', async () => {
    await users.find('ANN');
    await users.evictingKey('ann', () => users.write('ann', 'Anne'));
    expect(await users.find('ANN')).toMatchObject({ name: 'Anne' });
  });

  it('loads the entry again for writeThrough', async () => {
    await users.writingThrough('ann', 'Anne');
    expect(caches.peek(plain, 'ann')).toMatchObject({ name: 'Anne' });
  });

  it.each([
    ['key', () => caches.evict(tagged, 'ann')],
    ['tag', () => caches.evictTags('north')],
  ])('of a %s keeps out a load that it overtook', async (_, evict) => {
    await caches.getOrLoad(tagged, 'ann', async (id) => {
      await evict();
      return users.load(id);
    });
    expect(caches.peek(tagged, 'ann')).toBeUndefined();
  });
});

describe('there is no false alarm', () => {
  it.each<[string, (work: () => unknown) => Promise<unknown>]>([
    ['@Transactional', (work) => users.inTransaction(work)],
    ['@DelayedEvict(cache)', (work) => users.evictingKey('ann', work)],
    ['@DelayedEvict()', (work) => users.evictingRows(work)],
  ])('inside %s, where a read skips the cache', async (_, inside) => {
    await users.find('ann');
    const seen = await inside(async () => {
      users.write('ann', 'Anne');
      return [caches.peek(plain, 'ann'), (await users.find('ann'))?.name];
    });
    expect(seen).toEqual([undefined, 'Anne']);
  });

  it('for a read while a write has yet to return', async () => {
    await users.find('ann');
    const [written, mayReturn] = [latch(), latch()];
    const writing = users.evictingKey('ann', () => {
      users.write('ann', 'Anne');
      written.open();
      return mayReturn.opened;
    });
    await written.opened;
    expect(await users.find('ann')).toMatchObject({ name: 'Ann' });
    mayReturn.open();
    await writing;
    expect(await users.find('ann')).toMatchObject({ name: 'Anne' });
  });

  it('for a hit that a whole write overtook', async () => {
    await users.find('ann');
    const written = latch();
    const reading = caches.getOrLoad(plain, 'ann', (id) =>
      written.opened.then(() => users.load(id)),
    );
    await users.evictingKey('ann', () => users.write('ann', 'Anne'));
    written.open();
    expect(await reading).toMatchObject({ name: 'Ann' });
  });

  it.each([
    ['timers advance', (ms: number) => jest.advanceTimersByTime(ms)],
    ['the date is set', (ms: number) => jest.setSystemTime(Date.now() + ms)],
  ])('from the moment that ttl has passed, when fake %s', async (_, pass) => {
    jest.useFakeTimers();
    await users.find('ann');
    users.write('ann', 'Anne');
    pass(599_999);
    await expect(users.find('ann')).rejects.toThrow('outdated');
    pass(1);
    expect(await users.find('ann')).toMatchObject({ name: 'Anne' });
  });

  it('between tenants, given a scope', async () => {
    const tenant = new AsyncLocalStorage<string>();
    const { caches } = await start({ scope: () => tenant.getStore() });
    const read = (name: string) =>
      tenant.run(name, () => caches.getOrLoad(plain, 'me', async () => ({ name })));
    expect([await read('a'), await read('b')]).toEqual([{ name: 'a' }, { name: 'b' }]);
  });
});

it('freezes values, and refuses the values and keys that production refuses', async () => {
  const anything = defineCache<unknown, unknown>({ name: 'anything' });
  expect(Object.isFrozen(await users.find('ann'))).toBe(true);
  await expect(caches.getOrLoad(anything, 1, async () => ({ call() {} }))).rejects.toThrow(
    'A value of the cache "anything"',
  );
  await expect(caches.getOrLoad(anything, Symbol(), async () => 1)).rejects.toThrow(
    'A key cannot hold',
  );
});

it('leaves the other decorators to call their methods', async () => {
  await users.count();
  users.write('cy', 'Cy');
  expect(await users.count()).toBe(3);
});

it('starts each testing module empty, even from one forRoot()', async () => {
  const imports = [BreakwaterTestingModule.forRoot({ cache: 'checked' })];
  const compile = async () => (await Test.createTestingModule({ imports }).compile()).get(Caches);
  const [first, second] = [await compile(), await compile()];
  await first.getOrLoad(plain, 'ann', async () => ({ name: 'Ann' }));
  expect([first, second].map((one) => one.peek(plain, 'ann'))).toEqual([
    { name: 'Ann' },
    undefined,
  ]);
});

it('refuses a misspelt mode', () => {
  expect(() => BreakwaterTestingModule.forRoot({ cache: 'check' as never })).toThrow('not "check"');
});
