import { respelledKeys, splitSpellings } from './spellings.js';

it.each([
  [[['a', 'b'], ['A', 'c'], ['á']]],
  [[[1, 7], ['007'], [7n]]],
  [[[1, '1', 1n, {}, {}]]],
  [[['9007199254740992', '9007199254740993'], ['09007199254740993']]],
])('starts a new list only at a second spelling of a key: %p', (lists: unknown[][]) => {
  expect(splitSpellings(lists.flat())).toEqual(lists);
});

it('matches no spelling if the method returns more than it was asked for', () => {
  expect(respelledKeys(['secret'], ['SECRET'])).toEqual(new Map([['secret', 'SECRET']]));
  expect(respelledKeys(['secret'], ['SECRET', 'other'])).toEqual(new Map());
});
