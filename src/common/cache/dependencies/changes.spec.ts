import { Catalog, type CatalogData } from './catalog.js';
import { Changes } from './changes.js';
import { dependenciesOf } from './dependency.js';
import { TagSet } from './tag-set.js';

const table = (name, kinds) => {
  const columns = Object.entries(kinds).map(([name, kind]) => ({
    name,
    kind,
    isIndexed: true,
    collation: kind === 'text' ? 'utf8mb4_general_ci' : null,
  }));
  return [name, { name, columns, hasHiddenColumn: false }];
};
const catalog = new Catalog({
  database: 'shop',
  tables: new Map([
    table('posts', { id: 'integer', slug: 'text', day: 'other' }),
    table('users', { id: 'integer' }),
  ] as never),
  views: new Map([['drafts', 'select `shop`.`posts`.`id` from `shop`.`posts`']]),
  cascades: [{ into: 'posts', table: 'blogs', column: 'id', onDelete: true, onUpdate: true }],
  withTriggers: new Set(['imports']),
} satisfies CatalogData);

const id = (_, key) => key;
const set = new TagSet(3);
const changes = new Changes(
  [
    ...dependenciesOf('post', { 'posts.id': id, 'posts.slug': id, 'posts.day': id }),
    ...dependenciesOf(
      'session',
      {},
      { name: 'users', key: (row: any) => row.tokens.split(','), dropOnDelete: true },
    ),
  ],
  catalog,
  [set],
);
const post = (id, slug: unknown = null) => ({ id, slug, day: new Date(0) });

it('evicts each value once, in the form that all its spellings share', () => {
  changes.inserted('POSTS', [post(1, 'Café '), post('001', 'cafe')]);
  changes.inserted('other', [{ id: 2 }]);
  expect(set.take()).toEqual(['change:posts', 'row:posts.id=1', 'row:posts.slug=cafe']);
  expect(set.take()).toEqual([]);
});

it('evicts the values of a row before and after an update', () => {
  changes.updated('posts', [{ before: post(1, 'a'), after: post(1, 'b') }]);
  expect(set.take()).toEqual(expect.arrayContaining(['row:posts.slug=a', 'row:posts.slug=b']));
});

it.each([
  ['is missing', [{ id: 1 }]],
  ['has a value of another kind', [post(1, Buffer.from('a'))]],
  ['has a character that its collation mixes up', [post(1, '😀')]],
  ['has too many values', ['a', 'b', 'c', 'd'].map((slug) => post(1, slug))],
])('evicts all of a column that %s, and no other', (_, rows) => {
  changes.inserted('posts', rows);
  expect(set.take()).toEqual(['change:posts', 'row:posts.id=1', 'rows:posts.slug']);
});

it("evicts the keys that table.key returns, or all of the cache's if it throws", () => {
  changes.inserted('users', [{ tokens: 'a,B' }]);
  expect(set.take()).toEqual(['change:users', 'key:session=a', 'key:session=b']);
  changes.inserted('users', [{}]);
  expect(set.take()).toEqual(['change:users', 'keys:session']);
});

it('evicts for dropOnDelete when a row is deleted', () => {
  changes.deleted('users', [{ tokens: 'a' }]);
  expect(set.take()).toContain('delete:users');
});

it('evicts a table that a foreign key may have changed, and only then', () => {
  changes.inserted('blogs', [{ id: 1 }]);
  changes.updated('blogs', [{ before: { id: 1, name: 'a' }, after: { id: 1, name: 'b' } }]);
  expect(set.take()).toEqual([]);
  changes.updated('blogs', [{ before: { id: 1 }, after: { id: 2 } }]);
  expect(set.take()).toEqual(['table:posts']);
  changes.deleted('blogs', [{ id: 1 }]);
  expect(set.take()).toEqual(['table:posts']);
});

it.each([
  ['TRUNCATE posts', ['posts']],
  ['alter table `POSTS` add x int', ['posts']],
  ['RENAME TABLE shop.users TO shop.old', ['users']],
  ['UPDATE drafts SET id = 1', ['posts']],
  ['DELETE FROM blogs', ['posts']],
  ['INSERT INTO imports VALUES (1)', ['posts', 'users']],
  ['CALL publish(1)', ['posts', 'users']],
  ["XA COMMIT X'01'", ['posts', 'users']],
  ['TRUNCATE posts_archive', []],
])('%s evicts %j', (statement, tables) => {
  changes.statement(statement);
  expect(set.take()).toEqual(tables.map((name) => `table:${name}`));
});
