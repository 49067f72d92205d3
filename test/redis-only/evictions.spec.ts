import { Injectable } from '@nestjs/common';
import {
  CachedRead,
  Caches,
  defineCache,
  DelayedEvict,
  Health,
  Metrics,
  Shutdown,
  UnavailableError,
} from '../../src/index.js';
import { settle } from '../../src/testing/index.js';
import { latch, startAll, startLink, startRedis, stopAll, until } from '../support/index.js';
import { startOnRedis } from './support.js';

const OUTBOX = 'breakwater:cache:{log}:outbox';
const titles = defineCache<number, string>({ name: 'title' });
/** The app's own store, of which Breakwater knows nothing. */
const rows = new Map<number, string>();

@Injectable()
class Articles {
  loads = 0;

  @CachedRead(titles)
  async title(id: number): Promise<string | null> {
    this.loads++;
    return rows.get(id) ?? null;
  }

  @DelayedEvict(titles)
  async write(_id: number, work: () => unknown): Promise<unknown> {
    return work();
  }

  @DelayedEvict(titles, { delay: '1m' })
  async writeWithLongDelay(_id: number, work: () => unknown): Promise<unknown> {
    return work();
  }

  @DelayedEvict(titles, { writeThrough: true })
  async writeThrough(id: number, title: string): Promise<void> {
    rows.set(id, title);
  }

  @DelayedEvict(titles, { key: (created: any) => created.id })
  async create(work: () => unknown): Promise<unknown> {
    return work();
  }
}

let redis, a, b;
let lastId = 0;

async function startNode() {
  const link = await startLink(redis);
  const app = await startOnRedis(link, { providers: [Articles] });
  const caching = () => until(() => app.get(Health).report().cache.status === 'up');
  const stop = () => app.close().then(() => link.stop());
  return { app, link, articles: app.get(Articles), caching, stop };
}

beforeAll(async () => {
  redis = await startRedis({ durable: false });
  [a, b] = await startAll([startNode(), startNode()]);
});
beforeEach(async () => {
  for (const { link } of [a, b]) link.heal();
  await Promise.all([a.caching(), b.caching()]);
  for (const { app } of [a, b]) await settle(app);
});
afterAll(() => stopAll(a, b).then(() => redis.stop()));

const onBoth = (id) => Promise.all([a, b].map(({ articles }) => articles.title(id)));
const rightOnBWithin2s = (id) =>
  until(async () => (await b.articles.title(id)) === 'new', { timeout: 2_000 });

async function cachedRow() {
  const id = ++lastId;
  rows.set(id, 'old');
  expect(await onBoth(id)).toEqual(['old', 'old']);
  return id;
}

it('evicts on every instance before a write returns, and leaves nothing in the outbox', async () => {
  const id = await cachedRow();
  await a.articles.write(id, () => rows.set(id, 'new'));
  expect(await onBoth(id)).toEqual(['new', 'new']);
  await settle(a.app);
  expect(await redis.call('EXISTS', OUTBOX)).toBe(0);
});

it('makes a second delete', async () => {
  const id = await cachedRow();
  await a.articles.write(id, () => {});
  await onBoth(id);
  // As if a transaction of the app's own had committed just after the method.
  rows.set(id, 'new');
  await rightOnBWithin2s(id);
});

it('has the eviction in Redis before the method runs, and puts it off while that runs', async () => {
  const id = await cachedRow();
  const entry = () => redis.call('ZRANGE', OUTBOX, 0, -1, 'WITHSCORES');
  await a.articles.write(id, async () => {
    const [text, dueAt] = await entry();
    expect(JSON.parse(text)).toMatchObject({ cache: 'title', ids: [String(id)] });
    expect(await a.app.get(Metrics).registry.metrics()).toMatch(
      /cache_outbox_depth\{cache="title"\} 1/,
    );
    await until(async () => Number((await entry())[1]) > Number(dueAt));
  });
});

it('evicts what a method wrote before it threw', async () => {
  const id = await cachedRow();
  const failing = a.articles.write(id, () => {
    rows.set(id, 'new');
    throw new Error('too late');
  });
  await expect(failing).rejects.toThrow('too late');
  expect(await onBoth(id)).toEqual(['new', 'new']);
});

it('evicts the whole cache if a write has succeeded and its key cannot be found', async () => {
  const id = await cachedRow();
  await expect(a.articles.create(() => rows.set(id, 'new'))).rejects.toThrow('undefined as a key');
  expect(await onBoth(id)).toEqual(['new', 'new']);
});

it("evicts only a created row's key", async () => {
  const other = await cachedRow();
  await a.articles.create(() => ({ id: ++lastId }));
  await settle(a.app);
  expect(b.app.get(Caches).peek(titles, other)).toBe('old');
});

it('skips the cache inside a write, which may hold a transaction', async () => {
  const id = await cachedRow();
  const seen = await a.articles.write(id, async () => {
    rows.set(id, 'uncommitted');
    const title = await a.articles.title(id);
    rows.set(id, 'old');
    return [title, await b.articles.title(id)];
  });
  expect(seen).toEqual(['uncommitted', 'old']);
});

it('evicts for an inner write when it ends, and again when the outer one does', async () => {
  const [first, second] = [await cachedRow(), await cachedRow()];
  await a.articles.write(0, async () => {
    await a.articles.write(first, () => rows.set(first, 'new'));
    expect(await b.articles.title(first)).toBe('new');
    // This one is part of the outer method's transaction, which commits last.
    await a.articles.write(second, () => {});
    expect(await b.articles.title(second)).toBe('old');
    rows.set(second, 'new');
  });
  expect(await onBoth(second)).toEqual(['new', 'new']);
});

it('does not wait for an inner write that nobody awaits, which then evicts by itself', async () => {
  const [id, returned] = [await cachedRow(), latch()];
  let inner: Promise<unknown> | undefined;
  await a.articles.write(0, () => {
    inner = a.articles.write(id, () => returned.opened.then(() => rows.set(id, 'new')));
  });
  returned.open();
  await inner;
  expect(await onBoth(id)).toEqual(['new', 'new']);
  await settle(a.app);
  expect(await redis.call('EXISTS', OUTBOX)).toBe(0);
});

it('holds a bounded number of entries for a method that makes many writes', async () => {
  await a.articles.write(0, async () => {
    await Promise.all(Array.from({ length: 1_000 }, () => a.articles.write(++lastId, () => {})));
    const held = (await redis.call('ZRANGE', OUTBOX, 0, -1))
      .map((text) => JSON.parse(text))
      .filter(({ provisional }) => provisional);
    expect(held).toHaveLength(201);
    expect(held.filter(({ ids }) => !ids)).toHaveLength(1);
  });
});

it('keeps the cache when an instance starts during a write, and waits for it to shut down', async () => {
  const [kept, id, began, commit] = [await cachedRow(), await cachedRow(), latch(), latch()];
  const writer = await startNode();
  const writing = writer.articles.create(async () => {
    began.open();
    await commit.opened;
    rows.set(id, 'new');
    return { id };
  });
  await began.opened;
  await (await startNode()).stop();
  await settle(b.app);
  expect(b.app.get(Caches).peek(titles, kept)).toBe('old');

  writer.app.get(Shutdown).on('finish', () => void setTimeout(commit.open, 100));
  await Promise.all([writer.stop(), writing]);
  expect(await b.articles.title(id)).toBe('new');
});

it('reloads for writeThrough', async () => {
  const id = await cachedRow();
  await a.articles.writeThrough(id, 'new');
  const before = a.articles.loads;
  await settle(a.app);
  expect(a.articles.loads).toBe(before + 1);
  expect(a.app.get(Caches).peek(titles, id)).toBe('new');
});

it('sweeps every page, also where many entries are due at one moment', async () => {
  const id = await cachedRow();
  rows.set(id, 'new');
  // Far ahead, so that only settle() sweeps them. The cached row's entry is the last.
  const entries = Array.from({ length: 1_000 }, (_, index) => [
    Date.UTC(2100, 0) + Math.floor(index / 100),
    JSON.stringify({ cache: 'title', ids: [index === 999 ? String(id) : `other ${index}`] }),
  ]);
  await redis.call('ZADD', OUTBOX, ...entries.flat());
  await settle(a.app);
  expect(await onBoth(id)).toEqual(['new', 'new']);
  expect(await redis.call('EXISTS', OUTBOX)).toBe(0);
});

describe('a writer that is cut off from Redis', () => {
  it('refuses a write before it runs', async () => {
    const id = await cachedRow();
    const work = jest.fn();
    a.link.cut();
    await expect(a.articles.write(id, work)).rejects.toThrow(UnavailableError);
    expect(work).not.toHaveBeenCalled();
  });

  it('finishes a write that had begun, which others evict within 2 s', async () => {
    const id = await cachedRow();
    const [began, commit] = [latch(), latch()];
    const writing = a.articles.writeWithLongDelay(id, async () => {
      began.open();
      await commit.opened;
      rows.set(id, 'new');
    });
    await began.opened;
    a.link.cut();
    // The entry falls due and is swept while the method still runs, and the old row is read again.
    const { loads } = b.articles;
    await until(async () => (await b.articles.title(id)) === 'old' && b.articles.loads > loads);
    commit.open();
    await rightOnBWithin2s(id);
    await writing;
  });

  it('says that Caches.evict has failed, and evicts once it is back', async () => {
    const id = await cachedRow();
    a.link.cut();
    rows.set(id, 'new');
    await expect(a.app.get(Caches).evict(titles, id)).rejects.toThrow(UnavailableError);
    a.link.heal();
    await a.caching();
    await rightOnBWithin2s(id);
  });
});
