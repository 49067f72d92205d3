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
