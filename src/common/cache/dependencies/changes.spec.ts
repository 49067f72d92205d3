import { Changes } from './changes.js';

const changes = new Changes('shop', [
  { cache: 'post', table: { name: 'posts', key: 'id' } },
  { cache: 'feed', table: { name: 'posts', key: (row: any) => row.tags.split(',') } },
]);
const everything = [{ cache: 'post' }, { cache: 'feed' }];

it('names each key once, for each cache on the table', () => {
  changes.addRows('posts', [
    { id: 1, tags: 'a,b' },
    { id: '1', tags: 'b' },
  ]);
  changes.addRows('other', [{ id: 2 }]);
  expect(changes.take()).toEqual([
    { cache: 'post', ids: ['1'] },
    { cache: 'feed', ids: ['a', 'b'] },
  ]);
  expect(changes.take()).toEqual([]);
});

it('drops a cache whose keys cannot be worked out', () => {
  changes.addRows('posts', [{ renamed: 1 }]);
  expect(changes.take()).toEqual(everything);
});

it('drops a cache that is keyed by a column of dates, which readers may spell as text', () => {
  const byDay = new Changes('shop', [{ cache: 'day', table: { name: 'days', key: 'day' } }]);
  byDay.addRows('days', [{ day: new Date('2030-01-02') }]);
  expect(byDay.take()).toEqual([{ cache: 'day' }]);
});

it('drops a cache rather than name over 10,000 of its keys, and no other', () => {
  changes.addRows(
    'posts',
    Array.from({ length: 10_001 }, (_, id) => ({ id, tags: 'a' })),
  );
  expect(changes.take()).toEqual([{ cache: 'post' }, { cache: 'feed', ids: ['a'] }]);
});

it('drops a cache with dropOnDelete for a deleted row, and for no other change', () => {
  const table = { name: 'users', key: () => null, dropOnDelete: true };
  const ofUsers = new Changes('shop', [{ cache: 'session', table }]);
  ofUsers.addRows('users', [{ id: 1 }]);
  expect(ofUsers.take()).toEqual([]);
  ofUsers.addDeleted('users', [{ id: 1 }]);
  expect(ofUsers.take()).toEqual([{ cache: 'session' }]);
});

it.each([
  ['shop', 'TRUNCATE posts', everything],
  ['shop', 'alter table `POSTS` add x int', everything],
  ['', 'RENAME TABLE shop.posts TO shop.old', everything],
  ['shop', 'TRUNCATE posts_archive', []],
  ['blog', 'TRUNCATE posts', []],
  ['shop', 'COMMIT', []],
])('in database "%s", %s evicts %j', (database, statement, evictions) => {
  changes.addStatement(database, statement);
  expect(changes.take()).toEqual(evictions);
});
