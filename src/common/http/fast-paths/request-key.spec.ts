import { requestKey } from './request-key.js';

it('gives requests that a handler could tell apart different keys', () => {
  const fields = [
    {},
    { a: '' },
    { a: 'b' },
    { ab: '' },
    { a: ['b'] },
    { a: '["b"]' },
    { a: ['b', 'c'] },
    { a: 'b,c' },
    { a: 'b', c: 'd' },
    { a: 'b1:c1:d' },
    { 'a1:b1:c': 'd' },
    { a: '?' },
  ];
  const keys = fields.flatMap((params) => fields.map((query) => requestKey({ params, query })));
  expect(new Set(keys).size).toBe(fields.length ** 2);
  expect(keys).not.toContain(undefined);
});

it.each([[{ a: 1 }], [{ a: { b: 'c' } }], [{ a: [null] }], [new URLSearchParams('a=b')], [null]])(
  'has no key for the query %p, which a hook or another parser has made',
  (query) => expect(requestKey({ params: {}, query })).toBeUndefined(),
);
