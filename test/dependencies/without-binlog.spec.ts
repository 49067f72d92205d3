import { Logger } from '@nestjs/common';
import { defineCache } from '../../src/index.js';
import { startAll, stopAll, until, useServers } from '../support/index.js';
import { addPost, Author, createBlog, pages, startBlog } from './blog.js';

const byId = defineCache<number, any>({ name: 'by-id', table: { name: 'authors', key: 'id' } });
const checked = defineCache<number, any>({ name: 'checked', checksPerMinute: 3_000 });

const servers = useServers({ topology: 'single', sharedMysql: true });
let a, b;

beforeAll(async () => {
  await createBlog(servers.mysql);
  await servers.mysql.query('CREATE TABLE unrelated (id INT)');
  [a, b] = await startAll(
    [1, 2].map(() => startBlog({ ...servers, breakwater: { binlog: false } })),
  );
});
afterEach(() => jest.restoreAllMocks());
afterAll(() => stopAll(a, b));

const authorOf = async (slug) => (await b.blog.page(slug)).author.name;
const nameIn = (cache, id) =>
  b.caches.getOrLoad(
    cache,
    id,
    async () => (await b.blog.sql('SELECT name FROM authors WHERE id = ?', id))[0].name,
  );

async function cachedPost() {
  await a.settle();
  const post = await addPost(servers.mysql);
  expect([await authorOf(post.slug), await nameIn(byId, post.id)]).toEqual(['Old', 'Old']);
  return post;
}

it('has @DelayedEvict() evict all that depends on its tables, and store that with its write', async () => {
  const { id, slug } = await cachedPost();
  await a.database.transaction(async () => {
    await a.blog.write(`UPDATE authors SET name = 'New' WHERE id = ?`, id);
    const rows = await a.blog.sql('SELECT entry_ids FROM breakwater_cache_outbox');
    expect(rows.map((row) => String(row.entry_ids))).toEqual(['["table:authors"]']);
  });
  expect([await authorOf(slug), await nameIn(byId, id)]).toEqual(['New', 'New']);
});

it.each([
  [
    'a repository',
    (dataSource, id) => dataSource.getRepository(Author).update(id, { name: 'New' }),
  ],
  [
    "the app's own transaction",
    (dataSource, id) =>
      dataSource.transaction((manager) => manager.update(Author, id, { name: 'New' })),
  ],
  [
    'a transaction in plain SQL, after its commit',
    async (dataSource, id) => {
      const runner = dataSource.createQueryRunner();
      await runner.query('BEGIN');
      await runner.query(`UPDATE authors SET name = 'New' WHERE id = ?`, [id]);
      await a.settle();
      await authorOf(`post-${id}`);
      await runner.query('COMMIT');
      await runner.release();
    },
  ],
])('evicts dependsOn within 2 s for %s, with no decorator', async (_, write) => {
  const { id, slug } = await cachedPost();
  await write(a.blog.dataSource, id);
  await until(async () => (await authorOf(slug)) === 'New', { timeout: 2_000 });
  // A cache with `table` alone is not dropped by the writes that name their keys.
  expect(b.caches.peek(byId, id)).toBe('Old');
});

it('loses no table of a transaction with more statements than it remembers', async () => {
  const { id, slug } = await cachedPost();
  await a.blog.change(async () => {
    for (let count = 0; count < 1_001; count++) await a.blog.sql('DELETE FROM unrelated');
    await a.blog.sql(`UPDATE authors SET name = 'New' WHERE id = ?`, id);
  });
  expect(await authorOf(slug)).toBe('New');
});

it('evicts for a write that comes just before a shutdown', async () => {
  const writer = await startBlog({ ...servers, breakwater: { binlog: false } });
  const { id, slug } = await cachedPost();
  await writer.blog.sql(`UPDATE authors SET name = 'New' WHERE id = ?`, id);
  await writer.stop();
  expect(b.caches.peek(pages, slug)).toBeUndefined();
});

it('has the checker count, log and evict an entry that no write evicted, and no other', async () => {
  const [forgotten, evicted, unchanged] = await Promise.all(
    [1, 2, 3].map(() => addPost(servers.mysql)),
  );
  const readAll = () =>
    Promise.all([forgotten, evicted, unchanged].map(({ id }) => nameIn(checked, id)));
  const checks = () => b.count(checked, 'checks');
  const logged = jest.spyOn(Logger.prototype, 'error');
  await readAll();
  await servers.mysql.query(`UPDATE authors SET name = 'New' WHERE id IN (?)`, [
    [forgotten.id, evicted.id],
  ]);

  for (const { id } of [unchanged, evicted, forgotten]) {
    const before = checks();
    await until(async () => (await nameIn(checked, id)) && checks() > before);
    if (id === evicted.id) await a.caches.evict(checked, id);
  }
  await until(
    () => b.caches.peek(checked, forgotten.id) === undefined && logged.mock.calls.length > 0,
  );
  await until(async () => (await nameIn(checked, forgotten.id)) === 'New');
  expect(b.count(checked, 'staleEntries')).toBe(1);
  expect(logged.mock.calls).toEqual([
    [expect.stringContaining(`"checked" held an outdated value for the key "${forgotten.id}"`)],
  ]);
});
