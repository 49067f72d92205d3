import fc from 'fast-check';
import { ValueCodec } from './value-codec.js';

const codec = new ValueCodec({ subject: 'A value' });
const roundTrip = (value): any => codec.decode(codec.encode(value));

it('gives back what it was given', () => {
  const anything = fc.anything({ withBigInt: true, withMap: true, withSet: true });
  fc.assert(
    fc.property(anything, (value) => {
      expect(roundTrip(value)).toEqual(value);
    }),
    { seed: 1, numRuns: 500 },
  );
});

it('keeps a field named __proto__ a field', () => {
  const value = roundTrip(JSON.parse('{"__proto__": {"admin": true}}'));
  expect(Object.keys(value)).toEqual(['__proto__']);
  expect(value.admin).toBeUndefined();
});

it('does not guess at a class that it has never met', () => {
  class Receipt {
    total = 1;
  }
  const bytes = codec.encode(new Receipt());
  expect(() => new ValueCodec({ subject: 'A value' }).decode(bytes)).toThrow(
    'Receipt is not known',
  );
  expect(new ValueCodec({ subject: 'A value', entities: [Receipt] }).decode(bytes)).toBeInstanceOf(
    Receipt,
  );
});

it('refuses what would not come back the same', () => {
  const circular = { self: {} };
  circular.self = circular;
  expect(() => codec.encode(circular)).toThrow('circular reference');
  expect(() => codec.encode({ format: () => '' })).toThrow('cannot hold a function');
  expect(() => codec.encode(/x/)).toThrow('cannot hold a RegExp');
});
