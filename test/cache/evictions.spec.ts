import { Injectable } from '@nestjs/common';
import { Database, defineCache, DelayedEvict, WarmKeys } from '../../src/index.js';
import { startApp } from '../support/app.js';
import { latch, stopAll, until, useServers } from '../support/index.js';
import {
  ARTICLES_TABLE,
  giving,
  newId,
  range,
  stalled,
  startLinkedNodes,
  startNode,
} from './probe.js';

const POSTPONE = 'UPDATE breakwater_cache_outbox SET due_at = due_at + INTERVAL 1 HOUR';

const articles = defineCache<number, string>({ name: 'article' });
const servers = useServers({ topology: 'single' });
const outbox = () => servers.mysql.query('SELECT * FROM breakwater_cache_outbox');
const titles = (id) => Promise.all([a, b].map((node) => node.articles.title(id)));
let a, b;

beforeAll(async () => {
  await servers.mysql.query(ARTICLES_TABLE);
  [a, b] = await startLinkedNodes(2, servers, { articles });
});
afterAll(() => stopAll(a, b));

/** An article that both instances have cached, and whose evictions are over. */
async function cachedArticle() {
  const id = newId();
  await servers.mysql.query(`INSERT INTO articles VALUES (?, 'old')`, [id]);
  expect(await titles(id)).toEqual(['old', 'old']);
  return id;
}

describe('a slow reader', () => {
  it.each([
    ['its key', (id) => a.articles.write(id)],
    ['the whole cache', () => a.articles.evictAll()],
  ])('cannot put an old row back after both deletes of %s', async (_, evict) => {
    const [id, slow] = [newId(), stalled('old')];
    const rejected = b.count(articles, 'rejectedFills');
    const early = b.articles.read(id, slow.load);
    await slow.began;
    await evict(id);
    await a.settle();
    slow.release();
    expect(await early).toBe('old');
    expect(b.count(articles, 'rejectedFills')).toBe(rejected + 1);
    expect(await b.articles.read(id, giving('new'))).toBe('new');
    expect(await a.articles.read(id, giving('new'))).toBe('new');
  });

  it('is not joined by a read that began after the write', async () => {
    const [id, slow] = [newId(), stalled('old')];
    const early = b.articles.read(id, slow.load);
    await slow.began;
    await a.articles.write(id);
    const late = b.articles.read(id, giving('new'));
    slow.release();
    expect([await early, await late]).toEqual(['old', 'new']);
  });

  it('does not keep an L2 reply that was delayed across the eviction', async () => {
    const id = newId();
    await a.articles.read(id, giving('old'));
    const held = b.redisLink.holdReplyTo(`{article:0}:${id}`);
    const early = b.articles.read(id, giving('new'));
    const release = await held;
    await a.articles.write(id);
    release();
    await early;
    expect(await b.articles.read(id, giving('new'))).toBe('new');
  });
});

describe('transactions', () => {
  it('gives the new value after the commit, though it was read between UPDATE and commit', async () => {
    const [id, updated, gate] = [newId(), latch(), latch()];
    await servers.mysql.query(`INSERT INTO articles VALUES (?, 'old')`, [id]);
    const writing = a.dataSource.transaction(async () => {
      await a.articles.save(id, 'new');
      updated.open();
      await gate.opened;
    });
    await updated.opened;
    expect(await titles(id)).toEqual(['old', 'old']);
    // The open transaction's outbox row holds up no sweep.
    await Promise.all(range(0, 20).map(() => b.articles.write(newId())));
    await b.settle();
    gate.open();
    await writing;
    expect(await titles(id)).toEqual(['new', 'new']);
  });

  it('shows a transaction its own write, and never caches one that rolls back', async () => {
    const id = await cachedArticle();
    await a.settle();
    const writing = a.dataSource.transaction(async () => {
      await a.articles.save(id, 'undone');
      expect(a.caches.peek(articles, id)).toBeUndefined();
      expect(await a.articles.titles([id])).toEqual(new Map([[id, 'undone']]));
      throw new Error(await a.articles.title(id));
    });
    await expect(writing).rejects.toThrow('undone');
    expect([await titles(id), await outbox()]).toEqual([['old', 'old'], []]);
  });

  it('evicts after a commit whose outcome is unknown', async () => {
    const id = await cachedArticle();
    void a.mysqlLink.dropReplyTo(/COMMIT$/);
    await expect(a.articles.save(id, 'new')).rejects.toThrow();
    expect(await titles(id)).toEqual(['new', 'new']);
  });

  it('finishes 50 transactions that call cached and batched methods on a pool of 2', async () => {
    const small = await startNode({ ...servers, typeorm: { poolSize: 2 } }, { articles });
    const shared = await cachedArticle();
    const ids = range(0, 50).map(newId);
    const outside = small.articles.titles([shared, ...ids]);
    const work = async (id) => {
      await small.articles.saveThrough(id, await small.articles.title(shared));
      return (await small.articles.titles([id])).get(id);
    };
    const results = await Promise.all(
      ids.map((id) => small.app.get(Database).transaction(() => work(id))),
    );
    await outside;
    await small.stop();
    expect(results).toEqual(Array(50).fill('old'));
  });
});

describe('@DelayedEvict', () => {
  it('evicts 1,000 keys with one outbox row, also after SCRIPT FLUSH', async () => {
    const ids = range(50_000, 1_000);
    expect((await b.articles.titles(ids)).size).toBe(0);
    await servers.mysql.query('INSERT INTO articles VALUES ?', [ids.map((id) => [id, 'new'])]);
    await Promise.all([a.settle(), servers.redis.call('SCRIPT', 'FLUSH')]);
    await a.dataSource.transaction(async (manager) => {
      await a.articles.evictMany(ids);
      expect(await manager.query('SELECT id FROM breakwater_cache_outbox')).toHaveLength(1);
    });
    expect((await b.articles.titles(ids)).size).toBe(1_000);
  });

  it('deletes a second time, and then clears its row', async () => {
    const id = newId();
    await a.articles.write(id);
    await until(async () => (await outbox()).length === 0);
    const log = await servers.redis.call('XRANGE', 'breakwater:cache:{log}:stream', '-', '+');
    const deletes = log.filter(([, [, entry]]) => JSON.parse(entry).ids?.includes(String(id)));
    expect(deletes.length).toBeGreaterThanOrEqual(2);
  });

  it('reloads after each delete with writeThrough', async () => {
    const id = await cachedArticle();
    const isInL2 = () =>
      servers.redis.call('HEXISTS', `breakwater:cache:{article:0}:${id}`, 'value');
    await a.dataSource.transaction(async (manager) => {
      await a.articles.saveThrough(id, 'new');
      // Not due, so that the second delete comes with `settle` and no sooner.
      await manager.query(`${POSTPONE} WHERE id = LAST_INSERT_ID()`);
    });
    expect(await isInL2()).toBe(1);
    await servers.mysql.query(`UPDATE articles SET title = 'newer' WHERE id = ?`, [id]);
    await b.settle();
    await until(isInL2);
    expect(await a.articles.read(id, giving('not reloaded'))).toBe('newer');
  });

  it('reaches readers from a process that has never read the cache', async () => {
    @Injectable()
    class Importer {
      @DelayedEvict(articles, { delay: '1h' })
      async touch(_id: number) {}
    }
    const id = await cachedArticle();
    const app = await startApp({ ...servers, providers: [Importer] });
    await servers.mysql.query(`UPDATE articles SET title = 'new' WHERE id = ?`, [id]);
    await app.get(Importer).touch(id);
    expect(await titles(id)).toEqual(['new', 'new']);
    await app.close();
    await until(async () => (await outbox()).length === 1);
  });

  it('lets an operator evict a key as it is listed, or a whole cache', async () => {
    const key = ['tuple', 1];
    for (let read = 0; read < 500; read++) await b.articles.read(key, giving('old'));
    const id = await cachedArticle();
    expect(await a.caches.evict('article', b.caches.hottest(1)[0].key)).toBe(true);
    expect(await b.articles.read(key, giving('new'))).toBe('new');
    await a.caches.evict('article');
    expect(await b.articles.read(id, giving('new'))).toBe('new');
    expect([await a.caches.evict('nothing'), a.caches.names()]).toEqual([false, ['article']]);
  });
});

describe('Caches.evict', () => {
  it.each([
    [['tuple', 2], '["tuple", 2]'],
    [{ page: 1, tag: 'a' }, '{"tag":"a","page":"1"}'],
    [900_001, '#900001'],
    [900_002, ' 900002\n'],
    ['#hash', '#hash'],
    ['~tilde', '~tilde'],
    [true, 'true'],
  ])('evicts %j, typed as %j', async (key, typed) => {
    await b.articles.read(key, giving('old'));
    expect(await a.caches.evict('article', typed)).toBe(true);
    expect(await b.articles.read(key, giving('new'))).toBe('new');
  });

  it('says that it had nothing under a key', async () => {
    await b.articles.read(['typo', 1], giving('old'));
    expect(await a.caches.evict('article', 'typo, 1')).toBe(false);
  });
});

it('evicts a reader that was called without its last argument', async () => {
  for (const key of [(id) => [id], (id) => [id, undefined]]) {
    const id = newId();
    await b.articles.read(id, giving('old'));
    await a.articles.write(key(id));
    expect(await b.articles.read(id, giving('new'))).toBe('new');
  }
});

it('warms listed keys at start, and leaves the registry at shutdown', async () => {
  @Injectable()
  class Featured {
    @WarmKeys(articles)
    async ids() {
      return [70_001, 70_002];
    }
  }
  const registered = async () =>
    (await servers.redis.call('HKEYS', 'breakwater:cache:{log}:registry')).filter((field) =>
      field.startsWith('instance:'),
    );
  await a.settle();
  await servers.mysql.query(`INSERT INTO articles VALUES (70001, 'warm')`);
  const node = await startNode({ ...servers, providers: [Featured] }, { articles });
  expect(node.articles.queries).toEqual([[70_001, 70_002]]);
  expect(await until(() => node.caches.peek(articles, 70_001))).toBe('warm');
  expect(await registered()).toHaveLength(3);
  await node.stop();
  expect(await registered()).toHaveLength(2);
});

describe('when Redis fails', () => {
  afterEach(async () => {
    for (const node of [a, b]) node.redisLink.heal();
    await Promise.all([a.until('up'), b.until('up')]);
  });

  it('shares only loads that have not been sent, with one in flight for each key', async () => {
    const id = await cachedArticle();
    b.redisLink.cut();
    await b.until('down');
    const [slow, next] = [stalled('old'), giving('new')];
    const early = b.articles.read(id, slow.load);
    await slow.began;
    const late = range(0, 100).map(() => b.articles.read(id, next));
    expect(next).not.toHaveBeenCalled();
    slow.release();
    expect([await early, new Set(await Promise.all(late))]).toEqual(['old', new Set(['new'])]);
    expect(next).toHaveBeenCalledTimes(1);
    expect(await b.articles.read(id, giving('nothing was kept'))).toBe('nothing was kept');
  });

  it('holds no read behind a load that outlives loadTimeout', async () => {
    const impatient = defineCache({ name: 'impatient', loadTimeout: '100ms' });
    const [node] = await startLinkedNodes(1, servers, { impatient });
    node.redisLink.cut();
    await node.until('down');
    const hung = stalled('late');
    const first = node.impatient.read(1, hung.load);
    await hung.began;
    expect(await node.impatient.read(1, giving('next'))).toBe('next');
    hung.release();
    expect(await first).toBe('late');
    await node.stop();
  });

  it('evicts before a write returns, though the writer had just lost its connection', async () => {
    const id = await cachedArticle();
    a.redisLink.cut();
    a.redisLink.heal();
    await a.articles.save(id, 'new');
    expect(await b.articles.title(id)).toBe('new');
  });

  it('sweeps what was written meanwhile before it trusts L2 again', async () => {
    const id = await cachedArticle();
    for (const node of [a, b]) node.redisLink.cut();
    await a.articles.save(id, 'new');
    expect(await titles(id)).toEqual(['new', 'new']);
    // Not due, so that no periodic sweep can get there first.
    await servers.mysql.query(POSTPONE);
    b.redisLink.heal();
    await b.until('up');
    expect(await b.articles.title(id)).toBe('new');
  });

  it('sweeps before it renews a lease that lapsed while Redis was silent', async () => {
    const id = await cachedArticle();
    await a.settle();
    // Held from just after a renewal, so that the lease lapses before any command has timed out.
    const release = await b.redisLink.holdReplyTo(/xread/i);
    // What a writer leaves behind when it gives up on Redis. No periodic sweep will get there first.
    await servers.mysql.query(`UPDATE articles SET title = 'new' WHERE id = ?`, [id]);
    await servers.mysql.query(
      `INSERT INTO breakwater_cache_outbox (due_at, cache_name, entry_ids)
       VALUES (UTC_TIMESTAMP() + INTERVAL 1 HOUR, 'article', ?)`,
      [JSON.stringify([String(id)])],
    );
    await until(() => b.caches.peek(articles, id) === undefined);
    const reading = b.articles.title(id);
    release();
    expect(await reading).toBe('new');
  });

  it.each([
    ['is wiped', () => servers.redis.call('FLUSHALL')],
    ['evicts the registry', () => servers.redis.call('DEL', 'breakwater:cache:{log}:registry')],
  ])('waits for a lease that Redis forgot when it %s', async (_, forget) => {
    const id = await cachedArticle();
    b.redisLink.stall();
    await forget();
    await a.articles.save(id, 'new');
    expect(b.caches.peek(articles, id)).toBeUndefined();
  });

  it('empties L1 after a gap in the log', async () => {
    const id = await cachedArticle();
    await servers.redis.call('DEL', `breakwater:cache:{article:0}:${id}`);
    await servers.redis.call('HINCRBY', 'breakwater:cache:{log}:registry', 'last', 1);
    await a.articles.write(newId());
    expect(await b.articles.read(id, giving('new'))).toBe('new');
  });
});
