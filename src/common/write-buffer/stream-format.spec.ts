import fc from 'fast-check';
import { fitsAsId } from './address.js';
import { packRecords, parseEntry } from './stream-format.js';

const id = fc.string({ unit: 'binary', size: 'large' }).filter(fitsAsId);
const bytes = fc.uint8Array({ size: 'medium' }).map((array) => Buffer.from(array));
const entry = fc.record(
  { version: fc.constant('1'), owner: id, key: id, acceptedAt: fc.maxSafeNat(), body: bytes },
  { noNullPrototype: true },
);
const read = (record: Buffer) => parseEntry([Buffer.from('1'), record]);

it('lays a record out as the manual says', () => {
  const written = { version: '1', owner: 'é', key: '7', acceptedAt: 2, body: Buffer.from([9]) };
  expect(packRecords([written]).toString('hex')).toBe(
    ['0000000e', '4000000000000000', '02c3a9', '0137', '09'].join(''),
  );
});

it('reads back each entry that it packed', () => {
  const property = fc.property(fc.array(entry), (entries) => {
    let rest = packRecords(entries);
    for (const written of entries) {
      const end = 4 + rest.readUInt32BE();
      expect(read(rest.subarray(4, end))).toEqual(written);
      rest = rest.subarray(end);
    }
    expect(rest).toHaveLength(0);
  });
  fc.assert(property, { seed: 1 });
});

it('keeps the bytes of a record that is cut short, under no version', () => {
  const record = Buffer.from('400000000000000002c3a90137', 'hex');
  for (let length = 0; length < record.length; length++) {
    const { version, body } = read(record.subarray(0, length));
    expect([version, body.includes(record.subarray(0, length))]).toEqual(['', true]);
  }
});
