import { Injectable } from '@nestjs/common';
import { Caches, defineCache, DelayedEvict, Health } from '../../src/index.js';
import { settle } from '../../src/testing/index.js';
import { startOnRedis } from '../redis-only/support.js';
import { latch, startAll, startRedisTopology, stopAll, until } from '../support/index.js';

const tagsOf = (value: any) => value.tags;
const first = defineCache<number, any>({ name: 'first', tags: tagsOf });
const second = defineCache<number, any>({ name: 'second', tags: tagsOf });
const codes = defineCache<any, string>({ name: 'code' });

@Injectable()
class Sites {
  @DelayedEvict({ tags: (_: unknown, site: string) => [`site:${site}`] })
  async retheme(_site: string): Promise<void> {}
}

let lastId = 0;

/** The promises about tags, on one topology of Redis and with no data source. */
export function describeTags(topology: string) {
  let redis, a, b;

  async function startNode() {
    const app = await startOnRedis(redis, { providers: [Sites] });
    await until(() => app.get(Health).report().cache.status === 'up');
    return { app, caches: app.get(Caches), stop: () => app.close() };
  }

  beforeAll(async () => {
    redis = await startRedisTopology(topology);
    [a, b] = await startAll([startNode(), startNode()]);
  }, 180_000);
  afterAll(() => stopAll(a, b).then(() => redis.stop()));

  /** An entry that A and B hold. Reading it returns whether it is still the first value. */
  async function cached(tags: string[], cache = first) {
    const id = ++lastId;
    const load = jest.fn(async () => ({ tags, load: load.mock.calls.length }));
    const isKept = async (node = b) => (await node.caches.getOrLoad(cache, id, load)).load === 1;
    expect([await isKept(a), await isKept(b)]).toEqual([true, true]);
    return { id, load, isKept };
  }

  it('evicts the entries that have a tag, in every cache and on every instance, and no others', async () => {
    const entries = [
      await cached(['red', 'round']),
      await cached(['round'], second),
      await cached(['Round', 'red']),
      await cached([]),
    ];
    await a.caches.evictTags('round', 'unknown');
    for (const node of [b, a]) {
      const kept = await Promise.all(entries.map(({ isKept }) => isKept(node)));
      expect(kept).toEqual([false, false, true, true]);
    }
  });

  it('evicts the tags of a decorated write', async () => {
    const { isKept } = await cached(['site:a\n{b} "c"']);
    await a.app.get(Sites).retheme('a\n{b} "c"');
    expect(await isKept()).toBe(false);
  });

  it('loads an evicted entry once for a herd on both instances', async () => {
    const { isKept, load } = await cached(['herd']);
    await a.caches.evictTags('herd');
    await settle(a.app);
    await Promise.all(Array.from({ length: 100 }, (_, index) => isKept(index % 2 ? a : b)));
    expect(load).toHaveBeenCalledTimes(2);
  });

  it('tells an instance that starts later which entries of L2 were evicted', async () => {
    const [evicted, kept] = [await cached(['gone']), await cached(['stays'])];
    await a.caches.evictTags('gone');
    await settle(a.app);
    const late = await startNode();
    const seen = [await evicted.isKept(late), await kept.isKept(late)];
    await late.stop();
    expect(seen).toEqual([false, true]);
  });

  it('trusts no older entry of L2 once the record of evicted tags is lost', async () => {
    const { isKept } = await cached(['forgotten']);
    await a.caches.evictTags('forgotten');
    await settle(a.app);
    await redis.call('DEL', 'breakwater:cache:{log}:tags');
    const late = await startNode();
    const seen = await isKept(late);
    await late.stop();
    expect(seen).toBe(false);
  });

  it('refuses the fill of a load during which one of its tags was evicted', async () => {
    const [id, began, go] = [++lastId, latch(), latch()];
    const slow = () => (began.open(), go.opened.then(() => ({ tags: ['late'], old: true })));
    const reading = b.caches.getOrLoad(first, id, slow);
    await began.opened;
    await a.caches.evictTags('late');
    await settle(a.app);
    go.open();
    await reading;
    for (const { caches } of [b, a]) {
      expect(await caches.getOrLoad(first, id, async () => ({ tags: [] }))).toEqual({ tags: [] });
    }
  });

  it.each([
    ['sale10', 'SALE10'],
    ['SALE20', 'sale20'],
    ['Café', 'CAFE '],
    ['007', 7],
    [8, '008'],
    [
      [1, 'EN'],
      [1, 'en'],
    ],
  ])('evicts the key %j for a write that spells it %j', async (read, written) => {
    for (const { caches } of [a, b]) await caches.getOrLoad(codes, read, async () => 'old');
    await a.caches.evict(codes, written);
    for (const { caches } of [b, a]) {
      expect(await caches.getOrLoad(codes, read, async () => 'new')).toBe('new');
    }
  });

  it('keeps the values of two spellings apart', async () => {
    for (const key of ['token', 'TOKEN']) await a.caches.getOrLoad(codes, key, async () => key);
    expect(await b.caches.getOrLoad(codes, 'TOKEN', async () => 'missed')).toBe('TOKEN');
  });

  it('refuses a tag that is not text', async () => {
    await expect(a.caches.evictTags(undefined)).rejects.toThrow('A tag is a string, not undefined');
  });
}
