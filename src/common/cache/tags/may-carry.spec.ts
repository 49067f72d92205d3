import { type CacheOptions, defineCache } from '../define-cache.js';
import { mayCarryAny } from './may-carry.js';
import { Tag } from './tags.js';

const cacheWith = (options: Partial<CacheOptions<number, object>>) =>
  defineCache<number, object>({ name: 'post', ...options });
const byColumn = cacheWith({ dependsOn: { 'Posts.id': (_post, id) => id } });

it.each([
  [Tag.row('Posts', 'id', '7'), true],
  [Tag.change('Posts'), true],
  [Tag.key('post', 'Seven'), true],
  [Tag.row('posts_tags', 'id', '7'), false],
  [Tag.key('poster', '7'), false],
  [Tag.custom('news'), false],
])('an entry that depends on a row of posts may carry %s: %s', (tag, expected) => {
  expect(mayCarryAny(byColumn, [tag])).toBe(expected);
});

it("an entry of a cache with tags may carry any of the user's", () => {
  expect(mayCarryAny(cacheWith({ tags: () => ['a'] }), [Tag.custom('news')])).toBe(true);
});
