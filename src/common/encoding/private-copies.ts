import { types } from 'node:util';
import { encodingOf } from './encodings.js';
import { classNameOf, kindOf } from './object-kind.js';

/** A deep copy of a key, or of anything else that holds no object with hidden state. */
export function copyOf<Value>(value: Value): Value {
  return isMutable(value) ? new PrivateCopies('A key').copy(undefined, value) : value;
}

/**
 * Hands out parts of one result so that no two callers hold the same mutable object. The first
 * caller gets the original, and a later one a copy. Serve every caller before any of them resumes.
 */
export class PrivateCopies<Caller> {
  private readonly holders = new Map<object, Caller>();

  /** @param subject Begins an error's message. */
  constructor(private readonly subject: string) {}

  for<Value>(caller: Caller, value: Value): Value {
    const isShared = this.claim(caller, value);
    return isShared ? this.copy(caller, value) : value;
  }

  copy<Value>(caller: Caller, value: Value): Value {
    return this.copyPart(caller, value, new Map()) as Value;
  }

  /** Takes for the caller what nobody holds yet, and says whether another holds any of the rest. */
  private claim(caller: Caller, value: unknown): boolean {
    let isShared = false;
    const unvisited = [value];
    while (unvisited.length > 0) {
      const part = unvisited.pop();
      if (!isMutable(part)) continue;
      if (this.holders.has(part)) {
        isShared ||= this.holders.get(part) !== caller;
      } else {
        this.holders.set(part, caller);
        for (const child of childrenOf(part)) unvisited.push(child);
      }
    }
    return isShared;
  }

  private copyPart(caller: Caller, value: unknown, copies: Map<object, object>): unknown {
    if (!isMutable(value)) return value;
    const known = copies.get(value);
    if (known) return known;
    const copied = (part: unknown) => this.copyPart(caller, part, copies);
    const keep = <Copy extends object>(copy: Copy) => (copies.set(value, copy), copy);

    const encoding = encodingOf(value);
    if (encoding) return keep(encoding.decode(copied(encoding.encode(value))));
    const kind = kindOf(value);
    switch (kind) {
      case 'opaque':
        if (types.isTypedArray(value)) return keep(value.slice());
        if (this.holders.get(value) === caller) return value;
        throw this.cannotCopy(classNameOf(value));
      case 'bytes':
        return keep(Buffer.from(value as Buffer));
      case 'date':
        return keep(new Date(value as Date));
      case 'map': {
        const map = keep(new Map());
        for (const [key, part] of value as typeof map) map.set(copied(key), copied(part));
        return map;
      }
      case 'set': {
        const set = keep(new Set());
        for (const part of value as typeof set) set.add(copied(part));
        return set;
      }
      default: {
        const prototype = Object.getPrototypeOf(value) as object | null;
        const copy = keep(kind === 'array' ? [] : (Object.create(prototype) as object));
        for (const key of Reflect.ownKeys(value)) {
          const field = Object.getOwnPropertyDescriptor(value, key)!;
          if ('value' in field) field.value = copied(field.value);
          Object.defineProperty(copy, key, field);
        }
        return copy;
      }
    }
  }

  private cannotCopy(name: string): TypeError {
    return new TypeError(
      `${this.subject} holds a ${name} that two callers would share, and that cannot be copied. ` +
        `Call registerEncoding(${name}, …), or freeze it if it may be shared.`,
    );
  }
}

/** An error is shared as a rejection is, and a class's own constant may be compared by identity. */
function isMutable(value: unknown): value is object {
  if (typeof value !== 'object' || value === null) return false;
  if (Object.isFrozen(value) && !ArrayBuffer.isView(value)) return false;
  if (types.isNativeError(value) || encodingOf(value)?.immutable) return false;
  const { constructor } = value;
  return typeof constructor !== 'function' || !Object.values(constructor).includes(value);
}

function childrenOf(value: object): Iterable<unknown> {
  switch (encodingOf(value) ? 'opaque' : kindOf(value)) {
    case 'opaque':
    case 'bytes':
    case 'date':
      return [];
    case 'array':
    case 'set':
      return value as Iterable<unknown>;
    case 'map':
      return [...(value as Map<unknown, unknown>)].flat();
    default:
      // Not through a getter, which may be a lazy relation.
      return Reflect.ownKeys(value).map(
        (key): unknown => Object.getOwnPropertyDescriptor(value, key)!.value,
      );
  }
}
