import { runInThisContext } from 'node:vm';
import fc from 'fast-check';
import { registerEncoding } from './encodings.js';
import { MOST_NAMES } from './field-names.js';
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

it('keeps a leading byte order mark away from the UTF-8 decoder, which may drop it', () => {
  const text = `\ufeff${'x'.repeat(100)}`;
  expect([roundTrip(text), codec.encode(text).includes(text)]).toEqual([text, false]);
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
  const holed = Object.assign(Array(1), { total: 1 });
  expect(() => codec.encode(holed)).toThrow('holes or fields of its own');
  expect(() => codec.encode(/x/)).toThrow('cannot hold a RegExp');
});

it.each([
  ['#field', `#n = 1; get n() { return this.#n; }`],
  ["TypeScript's", `get n() { return __classPrivateFieldGet(this, _n, "f"); }`],
  ["TypeScript's, with tslib", `get n() { return (0, tslib_1.__classPrivateFieldGet)(this, _n); }`],
  ["SWC's", `get n() { return _class_private_field_get(this, _n); }`],
  ["esbuild's", `get n() { return __privateGet(this, _n); }`],
  ['a WeakMap', `get n() { return secrets.get(this); }`],
])('refuses hidden state in this form: %s', (_, body) => {
  const Money = runInThisContext(`(class Money { ${body} })`);
  class Price extends Money {}
  expect(() => codec.encode(new Price())).toThrow('Call registerEncoding(Price');
});

it('does not take a # in a string, or a field that is a Map, for hidden state', () => {
  class Theme {
    colours = new Map([['ink', '#fff']]);
    name = 'ink';
    link() {
      return `/themes#${this.colours.get(this.name) ?? '#000'}`;
    }
  }
  expect(roundTrip(new Theme()).link()).toBe('/themes##fff');
});

it('shares what can be frozen or is immutable, and copies the rest for each caller', () => {
  class Point {
    x = 1;
  }
  class Path {
    walk() {}
  }
  const asText = { encode: String, decode: (text) => new URL(text) };
  registerEncoding(URL, asText);
  class Fixed extends URL {}
  registerEncoding(Fixed, { ...asText, immutable: true });
  const values = [
    new Point(),
    new Fixed('http://shop.example'),
    new Path(),
    new URL('http://shop.example'),
  ];
  const isCopied = values.map((value) => 'copy' in codec.decodeShared(codec.encode([value])));
  expect(isCopied).toEqual([false, false, true, true]);
});

it('refuses a second class under a registered name', () => {
  const [first, second] = [1, 2].map(() => class Twin {});
  const encoding = { encode: () => 0, decode: () => ({}) };
  registerEncoding(first, encoding);
  expect(() => registerEncoding(second, encoding)).toThrow('Give one of them a { name }');
  registerEncoding(second, { ...encoding, name: 'OtherTwin' });
});

it("gives back a class's constant itself, which code compares by identity", () => {
  class Status {
    static readonly ACTIVE = new Status();
    static latest = new Status();
  }
  expect(roundTrip({ status: Status.ACTIVE }).status).toBe(Status.ACTIVE);
  class Paused extends Status {}
  const { PAUSED } = Object.assign(Status, { PAUSED: new Paused() });
  expect(roundTrip(PAUSED)).toBe(PAUSED);
  expect(roundTrip(Status.latest)).not.toBe(Status.latest);
});

it.each([[new Error('e')], [Promise.resolve()], [new Uint8Array(1)], [[].values()], [Object(1)]])(
  'refuses the built-in %p',
  (value) => expect(() => codec.encode(value)).toThrow('cannot hold a'),
);

describe('a packed value', () => {
  const packed = (codec: ValueCodec, value) => codec.pack(codec.encode(value));
  const newCodec = () => new ValueCodec({ subject: 'A value' });

  it('decodes as its bytes do, whatever is packed before and after it', () => {
    const key = fc.oneof(fc.string(), fc.constantFrom('0', '__proto__', '\ud800', 'x'.repeat(65)));
    const kinds = { withBigInt: true, withMap: true, withSet: true, withNullPrototype: true };
    fc.assert(
      fc.property(fc.array(fc.anything({ key, ...kinds })), (values) => {
        const codec = newCodec();
        const decoded = values
          .map((one) => packed(codec, one))
          .map((one) => codec.decodePacked(one));
        expect(decoded).toEqual(values.map((one) => codec.decodeShared(codec.encode(one))));
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  it('keeps classes, dates and bytes, and does not take the keys of a Map for names', () => {
    class Line {
      at = new Date(1);
      sizes = new Map<unknown, unknown>([[0, { at: 0 }]]).set('at', Buffer.from([0, 255]));
    }
    const codec = newCodec();
    expect(codec.decodePacked(packed(codec, [new Line()])).value).toStrictEqual([new Line()]);
  });

  it('leaves out the names of its fields, until the table of names is full', () => {
    const codec = newCodec();
    const value = { lines: [{ priceCents: 1 }] };
    expect(packed(codec, value)).not.toMatch(/lines|priceCents/);
    for (let index = 0; index < MOST_NAMES; index++) packed(codec, { [`name ${index}`]: index });
    const later = packed(codec, { ...value, latecomer: 2 });
    expect(later.match(/lines|priceCents|latecomer/g)).toEqual(['latecomer']);
    expect(codec.decodePacked(later).value).toEqual({ ...value, latecomer: 2 });
  });
});
