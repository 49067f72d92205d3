import { AsyncLocalStorage } from 'node:async_hooks';
import { HttpException, NotFoundException } from '@nestjs/common';
import { SharedStore } from '../../src/common/cache/shared/shared-store.js';
import { Database, defineCache } from '../../src/index.js';
import { latch, startAll, stopAll, until, useServers } from '../support/index.js';
import { ARTICLES_TABLE, giving, newId, range, stalled, startNode } from './probe.js';

const decorated = defineCache<any, any>({ name: 'decorated' });
const followed = defineCache<number, string>({
  name: 'followed',
  table: { name: 'articles', key: 'id' },
});
const elsewhere = defineCache({ name: 'elsewhere', table: { name: 'of_another_app', key: 'id' } });
const tokens = defineCache<number, { leftMs: any }>({ name: 'token', ttl: ({ leftMs }) => leftMs });
const rates = defineCache<number, any>({ name: 'rate', ttl: 50, staleIfError: '1h' });
const briefly = defineCache<number, any>({ name: 'briefly', ttl: 50, staleIfError: 50 });
const strict = defineCache<number, any>({ name: 'strict', ttl: 50 });

const servers = useServers({ topology: 'single', sharedMysql: true });
let a, b;

beforeAll(async () => {
  await servers.mysql.query(ARTICLES_TABLE);
  [a, b] = await startAll(range(0, 2).map(() => startNode(servers, { decorated })));
  await Promise.all([a.until('up'), b.until('up')]);
});
afterAll(() => stopAll(a, b));

const ttlOf = (cache, id) => servers.redis.call('PTTL', `breakwater:cache:{${cache.name}:0}:${id}`);
const failing = (error: unknown = new Error('down')) => jest.fn().mockRejectedValue(error);

describe('getOrLoad', () => {
  it('loads once for a herd on two instances, and shares the entry with @CachedRead', async () => {
    const [id, load] = [newId(), giving({ title: 'one' })];
    const herd = range(0, 200).map((n) => (n % 2 ? a : b).caches.getOrLoad(decorated, id, load));
    expect(await Promise.all(herd)).toEqual(Array(200).fill({ title: 'one' }));
    expect(await b.decorated.read(id, load)).toEqual({ title: 'one' });
    expect(load.mock.calls).toEqual([[id]]);
  });

  it('loads the key as it was at the call, in no async context of the caller', async () => {
    const [storage, key] = [new AsyncLocalStorage(), { id: newId() }];
    const load = async ({ id }) => [id, storage.getStore() ?? 'none'];
    const reading = storage.run('mine', () => a.caches.getOrLoad(decorated, key, load));
    const asked = key.id++;
    expect(await reading).toEqual([asked, 'none']);
  });

  it('keeps nothing that it read inside a transaction', async () => {
    const id = newId();
    await a.app.get(Database).transaction(() => a.caches.getOrLoad(decorated, id, giving('mine')));
    expect(await a.caches.getOrLoad(decorated, id, giving('shared'))).toBe('shared');
  });

  it('follows the table of a cache that no decorator names', async () => {
    const id = newId();
    expect(await b.caches.getOrLoad(followed, id, giving(null))).toBeNull();
    await servers.mysql.query(`INSERT INTO articles VALUES (?, 'new')`, [id]);
    await b.settle();
    expect(await b.caches.getOrLoad(followed, id, giving('new'))).toBe('new');
  });

  it('refuses a cache whose table is not followed, and anything that is no cache', async () => {
    const late = defineCache({ name: 'late', table: { name: 'articles', key: 'id' } });
    for (const cache of [late, elsewhere]) {
      await expect(a.caches.getOrLoad(cache, 1, giving(1))).rejects.toThrow('was not known');
    }
    for (const cache of ['decorated', undefined]) {
      await expect(a.caches.getOrLoad(cache, 1, giving(1))).rejects.toThrow('defineCache()');
    }
  });
});

describe('evict', () => {
  const read = (key) => b.caches.getOrLoad(decorated, key, giving('new'));

  it('evicts each key on every instance, and with no key nothing', async () => {
    const keys = [newId(), [newId(), 'en'], newId()];
    for (const key of keys) await b.caches.getOrLoad(decorated, key, giving('old'));
    await a.caches.evict(decorated);
    await a.caches.evict(decorated, keys[0], keys[1]);
    expect(await Promise.all(keys.map(read))).toEqual(['new', 'new', 'old']);
  });

  it('waits for the commit of the transaction that it is in', async () => {
    const [id, evicted, commit] = [newId(), latch(), latch()];
    const writing = a.app.get(Database).transaction(async () => {
      await a.caches.evict(decorated, id);
      evicted.open();
      await commit.opened;
    });
    await evicted.opened;
    await b.caches.getOrLoad(decorated, id, giving('old'));
    commit.open();
    await writing;
    expect(await read(id)).toBe('new');
  });

  it('rejects a fill that began before it', async () => {
    const [id, slow] = [newId(), stalled('old')];
    const reading = b.caches.getOrLoad(decorated, id, slow.load);
    await slow.began;
    await a.caches.evict(decorated, id);
    slow.release();
    await reading;
    expect(await read(id)).toBe('new');
  });
});

describe('a ttl from the value', () => {
  it('is never exceeded', async () => {
    const ids = range(0, 20).map(newId);
    await Promise.all(ids.map((id) => a.caches.getOrLoad(tokens, id, giving({ leftMs: '1h' }))));
    for (const id of ids) {
      expect(await ttlOf(tokens, id)).toBeLessThanOrEqual(3_600_000);
      expect(await ttlOf(tokens, id)).toBeGreaterThan(3_000_000);
    }
  });

  it('ends the entry in memory too', async () => {
    const id = newId();
    await a.caches.getOrLoad(tokens, id, giving({ leftMs: 100 }));
    await until(async () => (await ttlOf(tokens, id)) === -2);
    expect(await a.caches.getOrLoad(tokens, id, giving({ leftMs: 1 }))).toEqual({ leftMs: 1 });
  });

  it.each([0, -5])('of %d passes the value on and keeps nothing', async (leftMs) => {
    const [id, load] = [newId(), giving({ leftMs })];
    for (const node of [a, a, b]) await node.caches.getOrLoad(tokens, id, load);
    expect(load).toHaveBeenCalledTimes(3);
  });

  it('is not asked about "not found"', async () => {
    const id = newId();
    expect(await a.caches.getOrLoad(tokens, id, giving(null))).toBeNull();
    expect(await ttlOf(tokens, id)).toBeGreaterThan(60_000);
  });

  it.each([NaN, undefined, 'soon'])('of %s fails the read, and names the cache', async (leftMs) => {
    await expect(a.caches.getOrLoad(tokens, newId(), giving({ leftMs }))).rejects.toThrow(
      'ttl of the cache "token"',
    );
  });
});

describe('staleIfError', () => {
  /** Loaded on A, and never read on B. */
  async function expired(cache, value: unknown = 'old') {
    const id = newId();
    await a.caches.getOrLoad(cache, id, giving(value));
    await until(async () => (await ttlOf(cache, id)) < (cache === rates ? 3_600_000 - 5 : 0));
    return id;
  }

  /** Starts a read on B, and returns once that has found the lease taken. */
  async function whileWaiting(read) {
    const claims = jest.spyOn(b.app.get(SharedStore), 'claim');
    const result = read();
    await until(() => claims.mock.calls.length > 1);
    claims.mockRestore();
    return { result };
  }

  it('serves an expired entry on any instance when the loader fails', async () => {
    const [id, load] = [await expired(rates), failing()];
    for (const node of [a, b, b]) expect(await node.caches.getOrLoad(rates, id, load)).toBe('old');
    expect(load).toHaveBeenCalledTimes(3);
  });

  it('does not serve it while the loader works, and has one caller load', async () => {
    const [id, slow] = [await expired(rates), stalled('new')];
    const loadsOnB = b.count(rates, 'loads');
    const first = a.caches.getOrLoad(rates, id, slow.load);
    await slow.began;
    const second = await whileWaiting(() => b.caches.getOrLoad(rates, id, giving('new')));
    expect(b.count(rates, 'loads')).toBe(loadsOnB);
    slow.release();
    expect(await Promise.all([first, second.result])).toEqual(['new', 'new']);
  });

  it('serves it to those who waited for the load that failed, with no load of their own', async () => {
    const [id, began, fail] = [await expired(rates), latch(), latch()];
    const hanging = () => (began.open(), fail.opened.then(failing()));
    const first = a.caches.getOrLoad(rates, id, hanging);
    await began.opened;
    const second = await whileWaiting(() => b.caches.getOrLoad(rates, id, stalled('new').load));
    fail.open();
    expect(await Promise.all([first, second.result])).toEqual(['old', 'old']);
  });

  it('does not serve an entry that was evicted while its loader was failing', async () => {
    const id = await expired(rates);
    const load = () => b.caches.evict(rates, id).then(failing());
    await expect(a.caches.getOrLoad(rates, id, load)).rejects.toThrow('down');
  });

  it.each([
    ['is too large to keep', giving('x'.repeat(2 ** 20))],
    ['is refused', giving(new URL('http://127.0.0.1'))],
    ['is a 404', failing(new NotFoundException())],
  ])('passes on an answer that %s, and forgets the older value', async (_, load) => {
    const id = await expired(rates);
    expect(await a.caches.getOrLoad(rates, id, load).catch(() => 'threw')).not.toBe('old');
    await expect(a.caches.getOrLoad(rates, id, failing())).rejects.toThrow('down');
  });

  it('never serves an entry that was evicted', async () => {
    const id = await expired(rates);
    await b.caches.evict(rates, id);
    for (const node of [a, b]) {
      await expect(node.caches.getOrLoad(rates, id, failing())).rejects.toThrow('down');
    }
  });

  it.each([
    ['past its time', briefly],
    ['unless it is asked for', strict],
  ])('serves nothing %s', async (_, cache) => {
    const id = await expired(cache);
    for (const node of [a, b]) {
      await expect(node.caches.getOrLoad(cache, id, failing())).rejects.toThrow('down');
    }
  });

  it('takes a 429 for a failure', async () => {
    const load = failing(new HttpException('Slow down', 429));
    expect(await a.caches.getOrLoad(rates, await expired(rates), load)).toBe('old');
  });
});
