import { toShowable } from './to-showable.js';

it('shows what JSON would drop or refuse', () => {
  const item = { big: 1n, nan: NaN, gone: undefined, map: new Map([[1, new Set([2n])]]) };
  expect(toShowable(item)).toEqual({ big: '1', nan: 'NaN', gone: null, map: [[1, ['2']]] });
});

it('shows an item with a cycle as text', () => {
  const item = { id: 7, self: {} };
  item.self = item;
  expect(toShowable(item)).toContain('id: 7');
});
