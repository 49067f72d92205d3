import { types } from 'node:util';
import { Packr } from 'msgpackr';
import { CachedValue } from './cached-value.js';
import { isPlain } from './entry-id.js';
import { readOnly } from './read-only.js';

const FORMAT = 'bw1';
const DEEPEST = 100;
/** Whatever is not a scalar or a Buffer is a list that begins with one of these, or a class's name. */
const Tag = { object: 0, array: 1, map: 2, set: 3, date: 4, bigint: 5 } as const;

const packr = new Packr({ useRecords: false, copyBuffers: true, int64AsType: 'number' });

export interface Class {
  readonly name: string;
  readonly prototype: unknown;
}

/**
 * Turns one cache's values into bytes and back. An instance gets its class again, so `toJSON` and
 * `@Exclude` still hide what they hid. A class is known if it is an entity or was encoded here.
 */
export class ValueCodec {
  private readonly encoded = new Map<string, unknown>();

  constructor(
    private readonly cache: string,
    private readonly entities: readonly Class[],
  ) {}

  encode(value: unknown): Buffer {
    // A copy, since msgpackr hands out a view of a buffer that it goes on using.
    return Buffer.from(packr.pack([FORMAT, this.flatten(value, 0)]));
  }

  /** Throws on bytes that it did not write, and on a class that it does not know. */
  decode(bytes: Buffer): CachedValue {
    const [format, flat] = packr.unpack(bytes) as unknown[];
    if (format !== FORMAT) throw new Error('Not a cached value.');
    const seen = { buffer: false };
    const value = this.revive(flat, seen);
    return new CachedValue(
      value,
      bytes.length,
      seen.buffer ? () => this.revive(flat, seen) : undefined,
    );
  }

  private flatten(value: unknown, depth: number): unknown {
    if (typeof value === 'bigint') return [Tag.bigint, String(value)];
    if (typeof value === 'function' || typeof value === 'symbol') throw this.unfit(typeof value);
    if (typeof value !== 'object' || value === null || Buffer.isBuffer(value)) return value;
    if (depth > DEEPEST) throw this.unfit('circular reference');
    if (types.isDate(value)) return [Tag.date, value.getTime()];
    const tagged = (tag: number | string, parts: readonly unknown[]) => [
      tag,
      ...parts.map((part) => this.flatten(part, depth + 1)),
    ];
    if (Array.isArray(value)) return tagged(Tag.array, value);
    if (types.isMap(value)) return tagged(Tag.map, [...value].flat());
    if (types.isSet(value)) return tagged(Tag.set, [...value]);
    return tagged(isPlain(value) ? Tag.object : this.nameOf(value), Object.entries(value).flat());
  }

  private nameOf(instance: object): string {
    const { name } = instance.constructor;
    // A built-in, such as a RegExp or a URL, is more than its fields.
    if (Object.prototype.toString.call(instance) !== '[object Object]') throw this.unfit(name);
    const prototype: unknown = Object.getPrototypeOf(instance);
    if ((this.encoded.get(name) ?? prototype) !== prototype) {
      throw this.unfit(`second class named "${name}"`);
    }
    this.encoded.set(name, prototype);
    return name;
  }

  private revive(flat: unknown, seen: { buffer: boolean }): unknown {
    if (types.isUint8Array(flat)) {
      seen.buffer = true;
      return Buffer.from(flat);
    }
    if (!Array.isArray(flat)) return flat;
    const tag: unknown = flat[0];
    const parts = flat.slice(1).map((part) => this.revive(part, seen));
    switch (tag) {
      case Tag.object:
        return Object.freeze(Object.fromEntries(pairs(parts)));
      case Tag.array:
        return Object.freeze(parts);
      case Tag.map:
        return readOnly(new Map(pairs(parts)));
      case Tag.set:
        return readOnly(new Set(parts));
      case Tag.date:
        return readOnly(new Date(parts[0] as number));
      case Tag.bigint:
        return BigInt(parts[0] as string);
      default:
        return Object.freeze(
          Object.setPrototypeOf(Object.fromEntries(pairs(parts)), this.prototypeOf(String(tag))),
        );
    }
  }

  private prototypeOf(name: string): object {
    const known = this.encoded.get(name);
    if (known) return known;
    const [entity, namesake] = this.entities.filter((candidate) => candidate.name === name);
    if (!entity || namesake) throw new Error(`The class ${name} is not known here.`);
    return entity.prototype as object;
  }

  private unfit(what: string): TypeError {
    return new TypeError(
      `A value of the cache "${this.cache}" cannot hold a ${what}. Return plain data instead.`,
    );
  }
}

function pairs(parts: readonly unknown[]): [string, unknown][] {
  const result: [string, unknown][] = [];
  for (let index = 0; index < parts.length; index += 2) {
    result.push([parts[index] as string, parts[index + 1]]);
  }
  return result;
}
