import { types } from 'node:util';
import { encodingNamed } from './encodings.js';
import { Tag } from './format.js';
import { kindOfClass } from './object-kind.js';
import { readOnly } from './read-only.js';

/** Builds a value from its stored form. */
export class Reviver {
  /** Whether it has built something that cannot be frozen, and that callers must not share. */
  madeMutablePart = false;

  constructor(private readonly prototypeNamed: (name: string) => object | undefined) {}

  revive(flat: unknown, freeze: boolean): unknown {
    if (typeof flat !== 'object' || flat === null) return flat;
    if (!Array.isArray(flat)) {
      return types.isUint8Array(flat) ? this.mutable(Buffer.from(flat)) : flat;
    }
    const [tag, first, second] = flat as unknown[];
    switch (tag) {
      case Tag.bigint:
        return BigInt(first as string);
      case Tag.negativeZero:
        return -0;
      case Tag.utf16:
        return (first as Buffer).toString('utf16le');
      case Tag.constant:
        return this.constantOf(first as string, second as string);
      case Tag.registered:
        return this.reviveRegistered(first as string, second);
      default:
        return typeof tag === 'string'
          ? this.reviveInstance(tag, flat, freeze)
          : frozenIf(freeze, builtIn(tag, this.partsOf(flat, freeze)));
    }
  }

  private constantOf(className: string, name: string): unknown {
    const { constructor } = this.prototypeNamed(className) ?? unknownClass(className);
    return Reflect.get(constructor, name) ?? unknownClass(`${className}.${name}`);
  }

  private reviveRegistered(name: string, data: unknown): object {
    const encoding = encodingNamed(name) ?? unknownClass(name);
    const instance = encoding.decode(this.revive(data, false));
    return encoding.immutable ? instance : this.mutable(instance);
  }

  private reviveInstance(name: string, flat: unknown[], freeze: boolean): object {
    const prototype = this.prototypeNamed(name) ?? unknownClass(name);
    // Do not freeze an instance with methods: a memoizing getter or a lazy relation would throw.
    const hasMethods = kindOfClass(prototype) === 'active';
    const fields = objectOf(this.partsOf(flat, freeze && !hasMethods));
    const instance = Object.setPrototypeOf(fields, prototype) as object;
    return hasMethods ? this.mutable(instance) : frozenIf(freeze, instance);
  }

  private partsOf(flat: unknown[], freeze: boolean): unknown[] {
    return flat.slice(1).map((part) => this.revive(part, freeze));
  }

  private mutable(part: object): object {
    this.madeMutablePart = true;
    return part;
  }
}

function builtIn(tag: unknown, parts: unknown[]): object {
  switch (tag) {
    case Tag.object:
      return objectOf(parts);
    case Tag.withoutPrototype:
      return Object.setPrototypeOf(objectOf(parts), null) as object;
    case Tag.array:
      return parts;
    case Tag.map:
      return new Map(pairs(parts));
    case Tag.set:
      return new Set(parts);
    case Tag.date:
      return new Date(parts[0] as number);
    default:
      throw new Error('Not an encoded value.');
  }
}

function frozenIf(freeze: boolean, value: object): object {
  return freeze ? readOnly(value) : value;
}

/** From names and values in turn. */
function objectOf(parts: readonly unknown[]): object {
  const object: Record<string, unknown> = {};
  for (let index = 0; index < parts.length; index += 2) {
    const name = parts[index] as string;
    // Assigning to an inherited name, such as `__proto__`, may not make a field.
    if (name in object) return Object.fromEntries(pairs(parts));
    object[name] = parts[index + 1];
  }
  return object;
}

function pairs(parts: readonly unknown[]): [string, unknown][] {
  const result: [string, unknown][] = [];
  for (let index = 0; index < parts.length; index += 2) {
    result.push([parts[index] as string, parts[index + 1]]);
  }
  return result;
}

function unknownClass(name: string): never {
  throw new Error(`The class ${name} is not known here.`);
}
