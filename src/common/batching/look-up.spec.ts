import { lookUpIn } from './look-up.js';

it.each([
  [1, '1'],
  [Buffer.from('a'), Buffer.from('a')],
  [new Date(5), new Date(5)],
  [
    [1, 'en'],
    ['1', 'en'],
  ],
  [
    { id: 1, language: 'en' },
    { language: 'en', id: 1 },
  ],
])('finds %p under the key %p', (item: unknown, key: unknown) => {
  expect(lookUpIn(new Map([[key, 'row']]), [item])(item)).toBe('row');
});

it("does not give one attempt an equal attempt's result", () => {
  const attempts = [{ userId: 1 }, { userId: 1 }];
  const valueOf = lookUpIn(new Map([[attempts[0], 'won']]), attempts);
  expect(attempts.map(valueOf)).toEqual(['won', undefined]);
});
