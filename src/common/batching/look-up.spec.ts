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
  expect(lookUpIn('Rows.find', new Map([[key, 'row']]), [item])(item)).toBe('row');
});

it("does not guess whether an item shares an equal item's result", () => {
  const [first, second] = [{ userId: 1 }, { userId: 1 }];
  const values = new Map<object, unknown>([[first, 'won']]);
  const valueOf = lookUpIn('Orders.place', values, [first, second]);
  expect(valueOf(first)).toBe('won');
  expect(() => valueOf(second)).toThrow('Orders.place returned an entry for only one of two');
  values.set(second, undefined);
  expect(valueOf(second)).toBeUndefined();
});
