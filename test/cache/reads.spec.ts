import { Column, DataSource, Entity, PrimaryColumn } from 'typeorm';
import { Injectable } from '@nestjs/common';
import { DatabaseAdapter } from '../../src/common/database/index.js';
import { Batched, CachedForDisplay, CachedRead, defineCache, Fallbacks } from '../../src/index.js';
import { latch, stopAll, until, useServers } from '../support/index.js';
import { ARTICLES_TABLE, giving, newId, range, stalled, startLinkedNodes } from './probe.js';

@Entity()
class Member {
  @PrimaryColumn('int') id = 1;
  @Column('text') passwordHash = 'secret';

  toJSON() {
    return { id: this.id };
  }
}

const plain = defineCache({ name: 'plain' });
const caches = {
  plain,
  outer: defineCache({ name: 'outer' }),
  lasting: defineCache({ name: 'lasting', ttl: '30d', localTtl: '30d' }),
  impatient: defineCache({ name: 'impatient', loadTimeout: '300ms' }),
  brief: defineCache({ name: 'brief', ttl: '600ms' }),
  refreshing: defineCache({ name: 'refreshing', refreshAfter: '300ms' }),
};
const ancestry = defineCache<number, number[]>({ name: 'ancestry' });

@Injectable()
class Tree {
  /** The parent of each number is the one below it. */
  @CachedRead(ancestry, { many: true })
  @Batched()
  async paths(ids: number[]): Promise<Map<number, number[]>> {
    const above = await this.paths(ids.filter((id) => id > 1).map((id) => id - 1));
    return new Map(ids.map((id) => [id, [...(above.get(id - 1) ?? []), id]]));
  }
}

@Injectable()
class Figures {
  current = 'old';

  @CachedForDisplay({ ttl: '1m' })
  async read(_id: number) {
    return this.current;
  }
}

const servers = useServers({ topology: 'single' });
const entryKey = (cache, id) => `breakwater:cache:{${cache}:0}:${id}`;
let a, b, patient, replicaUrl;

beforeAll(async () => {
  await servers.mysql.query(ARTICLES_TABLE);
  // The stand-in for a replica is the same server, told apart by its account.
  const replica = new URL(servers.mysql.url);
  [replica.username, replica.password] = ['replica', 'replica'];
  await servers.mysql.query(
    `CREATE USER replica@'127.0.0.1' IDENTIFIED BY 'replica'; GRANT SELECT ON *.* TO replica@'127.0.0.1'`,
  );
  replicaUrl = replica.href;
  const breakwater = { guardedPoolSize: 5, replicaUrls: [replicaUrl] };
  const options = { ...servers, entities: [Member], providers: [Tree, Figures], breakwater };
  [a, b] = await startLinkedNodes(2, options, caches);
  [patient] = await startLinkedNodes(1, servers, { impatient: defineCache({ name: 'impatient' }) });
});
afterAll(() => stopAll(a, b, patient));

/** What a miss, an L1 hit and an L2 hit give, with one load between them. */
async function fromEachTier(value, key: unknown = newId()) {
  const load = giving(value);
  const results = [
    await a.plain.read(key, load),
    await a.plain.read(key, load),
    await b.plain.read(key, load),
  ];
  expect(load).toHaveBeenCalledTimes(1);
  return results;
}

describe('values', () => {
  it.each([0, false, '', [], null, undefined].map((value) => [value]))(
    'loads %p once',
    async (value) => {
      expect(await fromEachTier(value)).toEqual([value, value, value]);
    },
  );

  it('gives the same types on a miss, from L1 and from L2', async () => {
    const value = {
      at: new Date(5),
      big: 2n ** 70n,
      bytes: Buffer.from('é'),
      map: new Map([[1, new Set(['x'])]]),
    };
    for (const result of await fromEachTier(value)) expect(result).toStrictEqual(value);
  });

  it("keeps an entity's hidden field hidden, also where the entity was never loaded", async () => {
    for (const result of await fromEachTier(new Member())) {
      expect(result).toBeInstanceOf(Member);
      expect(JSON.stringify(result)).toBe('{"id":1}');
    }
  });

  it('lets no caller change what another receives', async () => {
    const id = newId();
    const make = () => ({ list: [1], at: new Date(5), map: new Map(), bytes: Buffer.from('x') });
    const original = make();
    const result = await a.plain.read(id, giving(original));
    expect(() => result.list.push(2)).toThrow(TypeError);
    expect(() => result.at.setFullYear(2000)).toThrow('Change a copy');
    expect(() => result.map.set(1, 2)).toThrow('Change a copy');
    result.bytes.fill(0);
    original.list.push(3);
    expect(await a.plain.read(id, giving(null))).toEqual(make());
  });

  it.each(['防波堤', '🌊', '{a}b}', '', ['a:b', { c: 1 }]].map((key) => [key]))(
    'caches and evicts the key %j',
    async (key) => {
      await fromEachTier('old', key);
      await a.plain.write(key);
      expect(await b.plain.read(key, giving('new'))).toBe('new');
    },
  );

  it('returns and counts a value over 1 MiB, and does not keep it', async () => {
    const [id, load] = [newId(), giving('x'.repeat(1024 * 1024))];
    expect(await a.plain.read(id, load)).toHaveLength(1024 * 1024);
    await a.plain.read(id, load);
    expect([load.mock.calls.length, a.count(plain, 'oversized')]).toEqual([2, 2]);
  });

  it.each([
    ['bytes', (key) => servers.redis.call('HSET', key, 'value', 'garbage')],
    ['keys of another type', (key) => servers.redis.call('SET', key, 'garbage')],
  ])('takes undecodable %s in L2 for a miss', async (_, spoil) => {
    const id = newId();
    await a.plain.read(id, giving('first'));
    await spoil(entryKey('plain', id));
    expect(await b.plain.read(id, giving('again'))).toBe('again');
  });
});

describe('one load', () => {
  it('gives the value to callers that lose the race for the lease', async () => {
    const [id, winner, loser] = [newId(), stalled('value'), giving(null)];
    const first = a.plain.read(id, winner.load);
    await winner.began;
    const asked = b.redisLink.holdReplyTo(entryKey('plain', id));
    const others = [a, b, a, b].map((node) => node.plain.read(id, loser));
    (await asked)();
    winner.release();
    expect(await Promise.all([first, ...others])).toEqual(Array(5).fill('value'));
    expect(loser).not.toHaveBeenCalled();
  });

  it("takes over from a loader that outlives loadTimeout, which then leaves the new holder's lease alone", async () => {
    const [id, slow, next] = [newId(), stalled('slow'), stalled('value')];
    const late = () => slow.load().then(() => Promise.reject(new Error('late')));
    const first = a.impatient.read(id, late);
    await slow.began;
    expect(await servers.redis.call('PTTL', entryKey('impatient', id))).toBeGreaterThan(0);
    // With the default loadTimeout, so that it does not give its own lease up meanwhile.
    const second = patient.impatient.read(id, next.load);
    await next.began;
    slow.release();
    await expect(first).rejects.toThrow('late');
    expect(await servers.redis.call('HEXISTS', entryKey('impatient', id), 'heldUntil')).toBe(1);
    next.release();
    expect([await second, await a.impatient.read(id, giving(null))]).toEqual(['value', 'value']);
  });

  it('loads again for callers that had joined a load which outlives loadTimeout', async () => {
    const [id, hung, next] = [newId(), stalled('late'), giving('value')];
    const first = a.impatient.read(id, hung.load);
    await hung.began;
    const joined = await Promise.all(range(0, 3).map(() => a.impatient.read(id, next)));
    expect([joined, next.mock.calls.length]).toEqual([Array(3).fill('value'), 1]);
    hung.release();
    expect(await first).toBe('late');
  });

  it('runs a healthy loader once, although it takes longer than a fill lease', async () => {
    const [id, slow, other] = [newId(), stalled('value'), giving('loaded again')];
    const leaseEnd = async () =>
      Number(await servers.redis.call('HGET', entryKey('plain', id), 'heldUntil'));
    const reads = [a.plain.read(id, slow.load)];
    await slow.began;
    reads.push(b.plain.read(id, other));
    const firstEnd = await leaseEnd();
    await until(async () => (await leaseEnd()) > firstEnd + 3_500, { timeout: 20_000 });
    reads.push(a.plain.read(id, other), b.plain.read(id, other));
    slow.release();
    expect(await Promise.all(reads)).toEqual(Array(4).fill('value'));
    expect(other).not.toHaveBeenCalled();
  });

  it('passes only the misses on, and merges concurrent misses into one query', async () => {
    await servers.mysql.query('INSERT INTO articles VALUES ?', [
      range(9001, 4).map((id) => [id, `t${id}`]),
    ]);
    await Promise.all([9001, 9002].map((id) => a.plain.title(id)));
    const titles = await b.plain.titles([9003, 9001, 9999, 9003, 9002]);
    expect([...titles]).toEqual([9003, 9001, 9002].map((id) => [id, `t${id}`]));
    expect(await a.plain.title(9999)).toBeNull();
    expect([a.plain.queries, b.plain.queries]).toEqual([[[9001, 9002]], [[9003, 9999]]]);
  });

  it('caches no error', async () => {
    const id = newId();
    await expect(a.plain.read(id, () => Promise.reject(new Error('once')))).rejects.toThrow('once');
    expect(await b.plain.read(id, giving('value'))).toBe('value');
    expect(await a.plain.read(id, giving(null))).toBe('value');
  });

  it('caches no fallback, and tells every caller that shared it', async () => {
    const [id, fallbacks] = [newId(), a.app.get(Fallbacks)];
    const load = jest.fn(async () => (fallbacks.note(), 'stand-in'));
    const seen = await Promise.all([1, 2].map(() => fallbacks.watch(() => a.plain.read(id, load))));
    expect(seen).toEqual(Array(2).fill({ value: 'stand-in', fellBack: true }));
    expect(load).toHaveBeenCalledTimes(1);
    expect(await a.plain.read(id, giving('real'))).toBe('real');
  });

  it('lets a loader of many read some of its own keys, to any depth', async () => {
    const paths = await a.app.get(Tree).paths([8, 7]);
    expect([...paths.values()]).toEqual([range(1, 8), range(1, 7)]);
  });
});

/** Runs `work` in a batch that another caller, who is loading nothing, has started. */
async function inAnothersBatch(load: (join: (work) => Promise<any>) => Promise<any>) {
  const [isLoading, hasStarted] = [latch(), latch()];
  const loading = load(async (work) => {
    isLoading.open();
    await hasStarted.opened;
    return (await a.plain.inBatch([work])).get(work);
  });
  await isLoading.opened;
  const other = a.plain.inBatch([giving('other')]);
  hasStarted.open();
  return (await Promise.all([loading, other]))[0];
}

describe.each([
  ['by itself', (load) => load((work) => work())],
  ['in a batch that it joined', inAnothersBatch],
])('a loader, %s,', (_, run) => {
  const loadWith = (work) => run((call) => a.outer.read(newId(), () => call(work)));

  it("never builds its entry from another cache's", async () => {
    const id = newId();
    await a.plain.read(id, giving('about to be evicted'));
    expect(await loadWith(() => a.plain.read(id, giving('current')))).toBe('current');
  });

  it('never builds it from a figure for display', async () => {
    const [id, figures] = [newId(), a.app.get(Figures)];
    figures.current = 'old';
    await figures.read(id);
    figures.current = 'new';
    expect(await figures.read(id)).toBe('old');
    expect(await loadWith(() => figures.read(id))).toBe('new');
  });

  it('never reads a replica', async () => {
    const database = a.app.get(DatabaseAdapter);
    const account = async () =>
      (await database.mayLag(() => database.query('SELECT CURRENT_USER() AS name')))[0].name;
    await until(async () => (await account()).startsWith('replica@'));
    expect(await loadWith(account)).toMatch(/^breakwater@/);
  });

  it("never reads another data source's replica", async () => {
    const replication = { master: { url: servers.mysql.url }, slaves: [{ url: replicaUrl }] };
    const { extra } = a.dataSource.options;
    const other = await new DataSource({ type: 'mysql', replication, extra }).initialize();
    const account = () =>
      other.createQueryBuilder().select('CURRENT_USER()', 'name').fromDummy().getRawOne();
    const names = [(await account()).name, (await loadWith(account)).name];
    await other.destroy();
    expect(names.map((name) => name.split('@')[0])).toEqual(['replica', 'breakwater']);
  });

  it('fails if it reads its own key, however indirectly', async () => {
    const id = newId();
    const reading = run((call) => {
      const load = () => call(() => a.outer.read(id, () => a.plain.read(id, load)));
      return a.plain.read(id, load);
    });
    await expect(reading).rejects.toThrow('reads the key that it is loading');
  });
});

describe('expiry', () => {
  const ttlOf = (cache, id) => servers.redis.call('PTTL', entryKey(cache, id));

  it('spreads TTLs over a sixth, and keeps "not found" for two minutes', async () => {
    const ids = range(20_000, 50);
    await Promise.all(ids.map((id) => a.plain.read(id, giving(id === ids[0] ? null : id))));
    const [absent, ...minutes] = await Promise.all(
      ids.map(async (id) => (await ttlOf('plain', id)) / 60_000),
    );
    expect(absent).toBeCloseTo(2, 0);
    expect(minutes.filter((ttl) => ttl < 29.8 || ttl > 35)).toEqual([]);
    expect(Math.max(...minutes) - Math.min(...minutes)).toBeGreaterThan(2);
  });

  it('hits with a TTL of 30 days', async () => {
    await a.lasting.read(1, giving('kept'));
    expect(await b.lasting.read(1, giving(null))).toBe('kept');
    expect(await until(() => a.caches.peek(caches.lasting, 1))).toBe('kept');
    expect(await ttlOf('lasting', 1)).toBeGreaterThan(29.9 * 86_400_000);
  });

  it('does not let a copy in L1 outlive L2', async () => {
    const id = newId();
    await a.plain.read(id, giving('old'));
    await servers.redis.call('PEXPIRE', entryKey('plain', id), 1_000);
    expect(await b.plain.read(id, giving(null))).toBe('old');
    await until(async () => (await ttlOf('plain', id)) === -2);
    expect(await b.plain.read(id, giving('new'))).toBe('new');
  });

  it('serves an entry past refreshAfter while one caller in the fleet reloads it', async () => {
    const [id, refresh] = [newId(), stalled('new')];
    const load = jest.fn(refresh.load);
    const readBoth = () => Promise.all([a, b].map((node) => node.refreshing.read(id, load)));
    await a.refreshing.read(id, giving('old'));
    const sharedHits = () =>
      Math.min(...[a, b].map((node) => node.count(caches.refreshing, 'sharedHits')));
    const seen = new Set();
    await until(
      async () => (await readBoth()).every((value) => seen.add(value)) && sharedHits() >= 3,
    );
    expect([[...seen], load.mock.calls.length]).toEqual([['old'], 1]);
    refresh.release();
    await until(async () => (await readBoth()).every((value) => value === 'new'));
  });

  it('rejects a refresh that began before an eviction', async () => {
    const [id, refresh] = [newId(), stalled('old')];
    const load = jest.fn(refresh.load);
    await a.refreshing.read(id, giving('old'));
    await until(async () => (await a.refreshing.read(id, load)) && load.mock.calls.length);
    await b.refreshing.write(id);
    await b.settle();
    refresh.release();
    await until(() => a.count(caches.refreshing, 'rejectedFills'));
    expect(await a.refreshing.read(id, giving('new'))).toBe('new');
  });

  it('serves an expired entry while MySQL is down, and never an evicted one', async () => {
    await servers.mysql.query(`INSERT INTO articles VALUES (8001, 'expired'), (8002, 'evicted')`);
    await a.brief.titles([8001, 8002]);
    await b.brief.write(8002);
    await until(async () => (await ttlOf('brief', 8001)) === -2);
    a.mysqlLink.cut();
    expect(await a.brief.title(8001)).toBe('expired');
    await expect(a.brief.title(8002)).rejects.toMatchObject({ status: 503 });
    expect(a.count(caches.brief, 'servedExpired')).toBe(1);
    a.mysqlLink.heal();
  });
});

it('counts each read once, and names the hottest keys', async () => {
  const { outer } = caches;
  const counts = (node) =>
    ['localHits', 'sharedHits', 'joined', 'loads'].map((name) => node.count(outer, name));
  const [beforeA, beforeB] = [counts(a), counts(b)];
  await Promise.all(range(0, 3).map(() => a.outer.read('hot', giving(1))));
  for (let read = 0; read < 1_000; read++) await b.outer.read('hot', giving(1));
  expect(counts(a).map((count, index) => count - beforeA[index])).toEqual([0, 0, 2, 1]);
  expect(counts(b).map((count, index) => count - beforeB[index])).toEqual([999, 1, 0, 0]);
  expect(b.caches.hottest(1)).toEqual([{ cache: 'outer', key: 'hot', hits: 1_000 }]);
});

it('leaves no key without a TTL', async () => {
  const keys = await servers.redis.call('KEYS', '*:cache:*');
  expect(keys.length).toBeGreaterThan(50);
  expect(await Promise.all(keys.map((key) => servers.redis.call('PTTL', key)))).not.toContain(-1);
});
