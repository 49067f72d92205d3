import { Injectable, Logger } from '@nestjs/common';
import { InvalidationLog } from '../../src/common/cache/invalidation/invalidation-log.js';
import { SharedStore } from '../../src/common/cache/shared/shared-store.js';
import { Batched, Database, defineCache } from '../../src/index.js';
import { latch, startAll, stopAll, until, useServers } from '../support/index.js';
import { useTimeLimits } from '../support/time-limits.js';
import { addPost, Author, createBlog, pages, Post, startBlog } from './blog.js';

const names = defineCache<number, any>({
  name: 'name',
  dependsOn: { 'authors.id': (_, id) => id },
});
const totals = defineCache<void, number>({ name: 'total', dependsOn: { authors: 'any' } });
const legacy = defineCache<number, any>({
  name: 'legacy',
  dependsOn: { 'legacy.id': (_, id) => id },
});
const careless = defineCache<number, any>({
  name: 'careless',
  dependsOn: { 'authors.id': (author) => author.id },
});

@Injectable()
class Batches {
  constructor(private readonly database: Database) {}

  @Batched()
  async titles(ids: number[]) {
    const rows = await this.database.query<any>('SELECT * FROM posts WHERE id IN (?)', [ids]);
    return new Map(rows.map(({ id, title }) => [id, title]));
  }
}

// So that a busy machine cannot make a receipt late, which would evict more than these tests allow.
useTimeLimits({ receiptMs: 30_000 });
const servers = useServers({ topology: 'single' });
const sql = (statement, ...parameters) => servers.mysql.query(statement, parameters);
let a, b, posts;

beforeAll(async () => {
  await createBlog(servers.mysql);
  await sql('CREATE VIEW named_authors AS SELECT id, name FROM authors');
  await sql('CREATE TABLE audit (note TEXT)');
  await sql('CREATE TABLE legacy (id INT) ENGINE = MyISAM');
  await sql(`CREATE PROCEDURE rename_author (which INT)
    BEGIN UPDATE authors SET name = 'New' WHERE id = which; COMMIT; END`);
  await sql('CREATE PROCEDURE list_posts () SELECT * FROM posts');
  posts = [];
  while (posts.length < 40) posts.push(await addPost(servers.mysql));
  [a, b] = await startAll([1, 2].map(() => startBlog({ ...servers, providers: [Batches] })));
  await Promise.all([a.settle(), b.settle()]);
});
afterEach(() => jest.restoreAllMocks());
afterAll(() => stopAll(a, b));

const onBoth = (read) => Promise.all([a, b].map(({ blog }) => read(blog)));
const authorOnBoth = (slug) => onBoth(async (blog) => (await blog.page(slug)).author.name);
const rename = (id) => [`UPDATE authors SET name = 'New' WHERE id = ?`, id];

async function cachedPost() {
  const post = posts.pop();
  expect(await authorOnBoth(post.slug)).toEqual(['Old', 'Old']);
  return post;
}

describe('@DelayedEvict()', () => {
  it.each([
    ['raw SQL', (blog, id) => blog.sql(...rename(id))],
    ['save', (blog, id) => blog.dataSource.getRepository(Author).save({ id, name: 'New' })],
    [
      'a query builder',
      (blog, id) =>
        blog.dataSource
          .createQueryBuilder()
          .update(Author)
          .set({ name: 'New' })
          .where({ id })
          .execute(),
    ],
  ])('evicts what %s wrote before it returns, and nothing else', async (_, write) => {
    const [{ id, slug }, other] = [await cachedPost(), await cachedPost()];
    await a.blog.change(() => write(a.blog, id));
    expect(await authorOnBoth(slug)).toEqual(['New', 'New']);
    expect(b.caches.peek(pages, other.slug)).toMatchObject({ id: other.id });
  });

  it("evicts both authors' lists when a post moves", async () => {
    const [from, to] = [posts.pop(), posts.pop()];
    const lists = () => Promise.all([from, to].map(({ id }) => a.blog.titlesBy(id)));
    expect(await lists()).toEqual([['Title'], ['Title']]);
    await b.blog.write('UPDATE posts SET author_id = ? WHERE id = ?', to.id, from.id);
    expect(await lists()).toEqual([[], ['Title', 'Title']]);
  });

  it('evicts for a first comment, and for a slug that was cached as absent', async () => {
    const { id, slug } = await cachedPost();
    expect(await b.blog.page('Café')).toBeNull();
    await a.blog.write(`INSERT INTO comments VALUES (?, ?, 'First')`, id, id);
    expect((await b.blog.page(slug)).comments).toHaveLength(1);
    await a.blog.write(`UPDATE posts SET slug = 'CAFE ' WHERE id = ?`, id);
    expect(await onBoth((blog) => blog.page(slug))).toEqual([null, null]);
    expect(await b.blog.page('Café')).toMatchObject({ id });
  });

  it("covers all of the caller's transaction, also what that writes afterwards", async () => {
    const [before, after] = [await cachedPost(), await cachedPost()];
    await a.blog.dataSource.transaction(async (manager) => {
      await manager.update(Author, before.id, { name: 'New' });
      await a.blog.change(async () => {});
      await manager.update(Author, after.id, { name: 'New' });
    });
    for (const { slug } of [before, after])
      expect(await authorOnBoth(slug)).toEqual(['New', 'New']);
  });

  it('evicts nothing after a rollback, or for a table that no cache depends on', async () => {
    const { id, slug } = await cachedPost();
    const failing = a.blog.change(async () => {
      await a.blog.sql(...rename(id));
      throw new Error('undo');
    });
    await expect(failing).rejects.toThrow('undo');
    await a.blog.change(() =>
      a.database.outside(() => a.blog.sql(`INSERT INTO audit VALUES ('x')`)),
    );
    await a.blog.write(`INSERT INTO audit VALUES ('x')`);
    expect(b.caches.peek(pages, slug)).toMatchObject({ id });
  });
});

it("evicts another program's write within 2 s, with no decorator", async () => {
  const { id, slug } = await cachedPost();
  await sql(...rename(id));
  await until(async () => (await authorOnBoth(slug)).join() === 'New,New', { timeout: 2_000 });
});

describe('a tag that is evicted during a load', () => {
  async function overtakenLoad() {
    const [{ id, slug }, read, go] = [posts.pop(), latch(), latch()];
    b.blog.afterRead = () => ((b.blog.afterRead = undefined), read.open(), go.opened);
    const early = b.blog.page(slug);
    await read.opened;
    await a.blog.write(...rename(id));
    return { slug, early, release: go.open };
  }

  it('has its fill refused', async () => {
    const rejected = b.count(pages, 'rejectedFills');
    const { slug, early, release } = await overtakenLoad();
    release();
    expect((await early).author.name).toBe('Old');
    expect(b.count(pages, 'rejectedFills')).toBe(rejected + 1);
    expect(await authorOnBoth(slug)).toEqual(['New', 'New']);
  });

  it('does not keep an instance waiting while others win the lease for load after load', async () => {
    const { slug } = posts.pop();
    const store = b.app.get(SharedStore);
    const claim = store.claim.bind(store);
    let lost = 0;
    jest.spyOn(store, 'claim').mockImplementation(async (requests: any) => {
      if (requests[0].insists || ++lost > 10) return claim(requests);
      return new Map([[requests[0], { heldBy: `rival ${lost}` }]]);
    });
    expect(await b.blog.page(slug)).toMatchObject({ slug });
    expect(lost).toBe(3);
  });

  it('is not the answer of a caller who came after the write', async () => {
    const { slug, release } = await overtakenLoad();
    const late = authorOnBoth(slug);
    release();
    expect(await late).toEqual(['New', 'New']);
  });
});

describe('a loader that reads a table that is not declared', () => {
  const warnings = () => jest.spyOn(Logger.prototype, 'warn');

  it.each([
    [
      'itself',
      (id) => a.blog.sql('SELECT title FROM authors, comments, posts WHERE 0 = ?', id),
      'comments',
    ],
    ['in a batch', (id) => a.app.get(Batches).titles([id]), 'posts'],
  ])('%s has its value passed on and not kept', async (_, read, table) => {
    const [{ id }, load, warn] = [posts.pop(), jest.fn(read), warnings()];
    for (let call = 0; call < 2; call++) await a.caches.getOrLoad(names, id, load);
    expect(load).toHaveBeenCalledTimes(2);
    const naming = warn.mock.calls.filter(([text]) => text.includes(`table "${table}"`));
    expect(naming).toHaveLength(table === 'comments' ? 1 : 0);
  });

  it('or calls a procedure, which may read any', async () => {
    const [{ id }, load, warn] = [
      posts.pop(),
      jest.fn(() => a.blog.sql('CALL list_posts()')),
      warnings(),
    ];
    for (let call = 0; call < 2; call++) await a.caches.getOrLoad(names, id, load);
    expect(load).toHaveBeenCalledTimes(2);
    expect(warn.mock.calls).toEqual([[expect.stringContaining('calls a procedure')]]);
  });

  it('may read a view of the declared tables', async () => {
    const { id } = posts.pop();
    const load = jest.fn(() => a.blog.sql('SELECT * FROM named_authors WHERE id = ?', id));
    for (let call = 0; call < 2; call++) await a.caches.getOrLoad(names, id, load);
    expect(load).toHaveBeenCalledTimes(1);
  });

  it('is treated like one whose dependsOn throws', async () => {
    const [load, warn] = [jest.fn(async () => null), warnings()];
    for (let call = 0; call < 2; call++)
      expect(await a.caches.getOrLoad(careless, 1, load)).toBeNull();
    expect(load).toHaveBeenCalledTimes(2);
    expect(warn.mock.calls).toEqual([[expect.stringContaining('threw for "not found"')]]);
  });
});

describe('whole tables are evicted', () => {
  it("for 'any'", async () => {
    const total = () =>
      b.caches.getOrLoad(totals, undefined, () => b.blog.dataSource.getRepository(Author).count());
    const before = await total();
    await a.blog.write(`INSERT INTO authors VALUES (1000, 'New')`);
    expect(await total()).toBe(before + 1);
  });

  it('for a write that commits by itself, although the method then throws', async () => {
    const { id, slug } = await cachedPost();
    const failing = a.blog.change(async () => {
      await a.database.outside(() => a.blog.sql(...rename(id)));
      throw new Error('too late');
    });
    await expect(failing).rejects.toThrow('too late');
    expect(await authorOnBoth(slug)).toEqual(['New', 'New']);
  });

  it.each([
    ['a procedure', (id) => a.blog.sql('CALL rename_author(?)', id)],
    ['a COMMIT in plain SQL', (id) => a.blog.sql(...rename(id)).then(() => a.blog.sql('COMMIT'))],
  ])('for %s, which ends the transaction early', async (_, write) => {
    const { id, slug } = await cachedPost();
    await a.blog.change(() => write(id));
    expect(await authorOnBoth(slug)).toEqual(['New', 'New']);
  });

  it('for a table without transactions', async () => {
    const count = () =>
      b.caches.getOrLoad(legacy, 1, async () => (await b.blog.sql('SELECT * FROM legacy')).length);
    expect(await count()).toBe(0);
    await a.blog.write('INSERT INTO legacy VALUES (1)');
    expect(await count()).toBe(1);
  });

  it('for a TRUNCATE', async () => {
    const { id, slug } = posts.pop();
    await a.blog.write(`INSERT INTO comments VALUES (?, ?, 'Spam')`, id, id);
    expect((await b.blog.page(slug)).comments).toHaveLength(1);
    await a.blog.write('TRUNCATE comments');
    expect((await b.blog.page(slug)).comments).toEqual([]);
  });

  it('for a cascade', async () => {
    const { id, slug } = await cachedPost();
    await a.blog.change(() => a.blog.dataSource.getRepository(Post).delete(id));
    expect(await onBoth((blog) => blog.page(slug))).toEqual([null, null]);
  });
});

describe('a receipt that is lost', () => {
  useTimeLimits({ receiptMs: 50 });

  it('has the writer evict the tables that it wrote', async () => {
    const writer = await startBlog(servers);
    await writer.settle();
    const { id, slug } = await cachedPost();
    jest.spyOn(InvalidationLog.prototype, 'sendReceipt').mockResolvedValue();
    await writer.blog.write(...rename(id));
    const seen = await authorOnBoth(slug);
    await writer.stop();
    expect(seen).toEqual(['New', 'New']);
  });
});
