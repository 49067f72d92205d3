import { hashTags, TagIndex } from './tag-index.js';

/** Two tags with one hash. */
function collision(): [string, string] {
  const seen = new Map<unknown, string>();
  for (let number = 0; ; number++) {
    const tag = `tag:${number}`;
    const earlier = seen.get(hashTags([tag]));
    if (earlier) return [earlier, tag];
    seen.set(hashTags([tag]), tag);
  }
}

it('still finds an entry by its tag after one whose tag has the same hash has gone', () => {
  const [one, other] = collision();
  const index = new TagIndex();
  index.add('both', hashTags([one, other]));
  index.add('first', hashTags([one]));
  index.add('second', hashTags([other, 'more']));
  index.delete('both', hashTags([one, other]));
  index.delete('first', hashTags([one]));
  expect([index.idsWith(other), index.idsWith('more')]).toEqual([['second'], ['second']]);

  index.delete('second', hashTags([other, 'more']));
  expect([index.idsWith(other), index.idsWith('more')]).toEqual([[], []]);
});
