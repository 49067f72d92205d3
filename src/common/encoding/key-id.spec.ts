import fc from 'fast-check';
import { keyId, keyOfArguments } from './key-id.js';

const idOf = (...args) => keyId(keyOfArguments(args));

it.each([
  [[1], ['1']],
  [[1], [1n]],
  [[9007199254740993n], ['9007199254740993']],
  [
    [1, 'en'],
    ['1', 'en'],
  ],
  [[1, 'en'], [[1, 'en']]],
  [[1], [1, undefined]],
  [[{ a: 1, b: 2 }], [{ b: 2, a: 1 }]],
  [[{ a: 1 }], [{ a: 1, b: undefined }]],
  [[new Set([1, 2])], [new Set([2, 1])]],
])('gives %p and %p one entry', (one, other) => {
  expect(idOf(...one)).toBe(idOf(...other));
});

it('keeps apart keys that merely look alike', () => {
  const calls = [
    ['a:b', 'c'],
    ['a', 'b:c'],
    ['a,b'],
    ['a', 'b'],
    ['~["a","b"]'],
    [true],
    ['true'],
    [null],
    ['null'],
    [],
    [[]],
    [{}],
    [''],
    [1],
    [[1]],
    [new Date(1)],
    [Buffer.from('1')],
    ['\ud83d'],
    ['\ud83e'],
    ['x'.repeat(500)],
    ['x'.repeat(501)],
    [new Map([[1, 2]])],
    [new Map([[2, 1]])],
  ];
  const onTheWire = calls.map((args) => Buffer.from(idOf(...args)).toString());
  expect(new Set(onTheWire).size).toBe(calls.length);
});

it('gives different lists of text different, short ids', () => {
  const text = fc.string({
    unit: fc.constantFrom('a', '~', '"', ',', '[', ']', '\\'),
    maxLength: 3,
  });
  const args = fc.array(text, { minLength: 1, maxLength: 2 });
  fc.assert(
    fc.property(args, args, (one, other) => {
      expect(idOf(...one) === idOf(...other)).toBe(JSON.stringify(one) === JSON.stringify(other));
    }),
    { seed: 1, numRuns: 2_000 },
  );
  expect(idOf('x'.repeat(100_000)).length).toBeLessThan(50);
});

it.each([[() => 1], [Symbol()], [new WeakSet()]])(
  'refuses %p as a key, and says what to do',
  (key) => {
    expect(() => keyId(key)).toThrow(/A key cannot hold .* plain values/);
  },
);
