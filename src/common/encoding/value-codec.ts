import { Packr } from 'msgpackr';
import { type ClassOf, encodingOf } from './encodings.js';
import { FieldNames } from './field-names.js';
import { Tag } from './format.js';
import { classNameOf, constantNameOf, hiddenPartOf, kindOf, kindOfClass } from './object-kind.js';
import { Reviver } from './reviver.js';

const FORMAT = 'bw1';
const DEEPEST = 100;
const LOST_IN_UTF8 = /^\ufeff|\p{Surrogate}/u;

const packr = new Packr({ useRecords: false, copyBuffers: true, int64AsType: 'number' });

export type Class = ClassOf<unknown>;

export interface ValueCodecOptions {
  /** Begins an error's message, such as `A value of the cache "article"`. */
  readonly subject: string;
  /** Classes that every process knows, with no need to register them. */
  readonly entities?: readonly Class[];
  /**
   * Set it if the bytes are the only copy. Classes that another process may not know are refused.
   */
  readonly durable?: boolean;
}

export interface SharedValue {
  readonly value: unknown;
  /** The length of the value's encoded form. */
  readonly bytes: number;
  /** Present if part of the value cannot be frozen. Each caller then needs a copy from it. */
  readonly copy?: () => unknown;
}

/**
 * Converts values to bytes and back, and refuses a value that would not decode unchanged. An
 * instance is decoded with its class, so `toJSON` and `@Exclude` still hide the same fields. A
 * class can be decoded if it is registered, is an entity, or has been encoded by this codec.
 */
export class ValueCodec {
  private readonly prototypes = new Map<string, object>();
  private readonly fieldNames = new FieldNames();

  constructor(private readonly options: ValueCodecOptions) {}

  encode(value: unknown): Buffer {
    // A copy, since msgpackr hands out a view of a buffer that it goes on using.
    return Buffer.from(packr.pack([FORMAT, this.flatten(value, 0)]));
  }

  /** Returns a new, mutable value. Throws if the bytes have another format, or an unknown class. */
  decode(bytes: Buffer): unknown {
    return this.reviver().revive(flatOf(bytes), false);
  }

  /** Like `decode`, but freezes the value so that many callers can share it. */
  decodeShared(bytes: Buffer): SharedValue {
    return this.share(flatOf(bytes), bytes.length);
  }

  /**
   * Turns encoded bytes into the form that takes the least memory, which only this codec can read.
   * It is text, since a Buffer has a few hundred bytes of overhead.
   */
  pack(bytes: Buffer): string {
    const flat = flatOf(bytes);
    this.fieldNames.abbreviate(flat);
    return packr.pack([bytes.length, flat]).toString('latin1');
  }

  /** Like `decodeShared`, for a result of `pack`. */
  decodePacked(packed: string): SharedValue {
    const [bytes, flat] = packr.unpack(Buffer.from(packed, 'latin1')) as [number, unknown];
    this.fieldNames.expand(flat);
    return this.share(flat, bytes);
  }

  private share(flat: unknown, bytes: number): SharedValue {
    const reviver = this.reviver();
    const copy = () => reviver.revive(flat, true);
    const value = copy();
    return reviver.madeMutablePart ? { value, bytes, copy } : { value, bytes };
  }

  private reviver(): Reviver {
    return new Reviver((name) => this.prototypes.get(name) ?? this.entityNamed(name));
  }

  private flatten(value: unknown, depth: number): unknown {
    switch (typeof value) {
      case 'object':
        return value && this.flattenObject(value, depth + 1);
      case 'string':
        return LOST_IN_UTF8.test(value) ? [Tag.utf16, Buffer.from(value, 'utf16le')] : value;
      case 'number':
        return Object.is(value, -0) ? [Tag.negativeZero] : value;
      case 'bigint':
        return [Tag.bigint, String(value)];
      case 'function':
      case 'symbol':
        throw this.unsupported(`a ${typeof value}`);
      default:
        return value;
    }
  }

  private flattenObject(value: object, depth: number): unknown {
    if (depth > DEEPEST) throw this.unsupported('a circular reference');
    const tagged = (tag: number | string, parts: Iterable<unknown>) => {
      const flat: unknown[] = [tag];
      for (const part of parts) flat.push(this.flatten(part, depth));
      return flat;
    };
    const encoding = encodingOf(value);
    if (encoding) return tagged(Tag.registered, [encoding.name, encoding.encode(value)]);

    const constant = constantNameOf(value);
    // Only a capitalized static field counts as a constant. Any other may be reassigned.
    if (constant && /^[A-Z]/.test(constant))
      return [Tag.constant, this.learnClassOf(value), constant];

    const kind = kindOf(value);
    if (kind === 'bytes') return value;
    if (kind === 'opaque') throw this.unregistered(value, 'whose state is not all in its fields');
    const hidden = hiddenPartOf(value, kind);
    if (hidden) throw this.unsupported(`a ${classNameOf(value)} with ${hidden}`);
    switch (kind) {
      case 'array':
        return tagged(Tag.array, value as unknown[]);
      case 'date':
        return [Tag.date, (value as Date).getTime()];
      case 'map':
        return tagged(Tag.map, alternate(value as Map<unknown, unknown>));
      case 'set':
        return tagged(Tag.set, value as Set<unknown>);
      case 'plain': {
        const tag = Object.getPrototypeOf(value) ? Tag.object : Tag.withoutPrototype;
        return tagged(tag, alternate(Object.entries(value)));
      }
      default: {
        const fields = alternate(Object.entries(value));
        if (fields.some((field) => typeof field === 'function')) {
          throw this.unregistered(value, 'which has a function as a field');
        }
        return tagged(this.learnClassOf(value), fields);
      }
    }
  }

  private learnClassOf(instance: object): string {
    const name = classNameOf(instance);
    const prototype = Object.getPrototypeOf(instance) as object;
    const known = this.prototypes.get(name) ?? this.entityNamed(name);
    if (!known && this.options.durable) {
      throw this.unregistered(instance, 'which another process would not know');
    }
    if ((known ?? prototype) !== prototype) {
      throw this.unregistered(instance, 'which has the name of another class');
    }
    this.prototypes.set(name, prototype);
    return name;
  }

  private entityNamed(name: string): object | undefined {
    const [entity, namesake] = this.options.entities?.filter((one) => one.name === name) ?? [];
    const prototype = namesake ? undefined : (entity?.prototype as object | undefined);
    return prototype && kindOfClass(prototype) !== 'opaque' ? prototype : undefined;
  }

  private unregistered(instance: object, why: string): TypeError {
    const name = classNameOf(instance);
    return this.unsupported(
      `a ${name}, ${why}`,
      `Call registerEncoding(${name}, …), or use plain data.`,
    );
  }

  private unsupported(what: string, advice = 'Use plain data instead.'): TypeError {
    return new TypeError(`${this.options.subject} cannot hold ${what}. ${advice}`);
  }
}

/** Keys and values in turn. `Array.prototype.flat` would take most of the time of encoding. */
function alternate(entries: Iterable<readonly [unknown, unknown]>): unknown[] {
  const parts: unknown[] = [];
  for (const entry of entries) parts.push(entry[0], entry[1]);
  return parts;
}

function flatOf(bytes: Buffer): unknown {
  const [format, flat] = packr.unpack(bytes) as unknown[];
  if (format !== FORMAT) throw new Error('Not an encoded value.');
  return flat;
}
