import { types } from 'node:util';
import { encodingOf } from './encodings.js';
import { classNameOf, constantNameOf, kindOf } from './object-kind.js';

/** Called for an object that cannot be copied, and that the copy therefore shares. */
type OnOpaque = (object: object) => void;

/**
 * Returns a deep copy. Parts that are immutable, or have private state, are shared and not copied.
 */
export function copyOf<Value>(value: Value): Value {
  if (typeof value !== 'object' || value === null) return value;
  return new PrivateCopies().copy(value);
}

/**
 * Hands out parts of one result so that no two callers hold the same mutable object. The first
 * caller gets the original, and later ones get copies. Serve all callers before any of them
 * resumes, or the first could mutate the original before it is copied.
 */
export class PrivateCopies<Caller> {
  private readonly holders = new Map<object, Caller>();
  private readonly deeplyFrozen = new Map<object, boolean>();

  for<Value>(caller: Caller, value: Value): Value {
    return this.claim(caller, value) ? this.copy(value) : value;
  }

  /**
   * Copies a value that another caller already has, and throws if some part cannot be copied.
   * `subject` starts the error's message.
   */
  another<Value>(value: Value, subject: string): Value {
    return this.copy(value, (object) => {
      const name = classNameOf(object);
      throw new TypeError(
        `${subject} holds a ${name} that two callers would share, and that cannot be copied. ` +
          `Call registerEncoding(${name}, …), or freeze it if it may be shared.`,
      );
    });
  }

  copy<Value>(value: Value, onOpaque?: OnOpaque): Value {
    const copies = new Map<object, object>();
    const copyPart = (part: unknown): unknown => {
      if (!this.isMutable(part)) return part;
      if (!isOpaque(part)) return copies.get(part) ?? copyObject(part, copies, copyPart);
      onOpaque?.(part);
      return part;
    };
    return copyPart(value) as Value;
  }

  /**
   * Assigns the value's unclaimed objects to the caller. Returns whether another caller has any.
   */
  private claim(caller: Caller, value: unknown): boolean {
    let isShared = false;
    const unvisited = [value];
    while (unvisited.length > 0) {
      const part = unvisited.pop();
      if (!this.isMutable(part) || isOpaque(part)) continue;
      if (this.holders.has(part)) {
        isShared ||= this.holders.get(part) !== caller;
      } else {
        this.holders.set(part, caller);
        for (const child of childrenOf(part)) unvisited.push(child);
      }
    }
    return isShared;
  }

  /** Errors are shared, as a rejection would be. So are class constants, which `===` must match. */
  private isMutable(value: unknown): value is object {
    if (typeof value !== 'object' || value === null || types.isNativeError(value)) return false;
    if (encodingOf(value)?.immutable || constantNameOf(value)) return false;
    return ArrayBuffer.isView(value) || !Object.isFrozen(value) || !this.isDeeplyFrozen(value);
  }

  private isDeeplyFrozen(frozen: object): boolean {
    if (!this.deeplyFrozen.has(frozen)) {
      // A provisional answer, so that a circular reference ends the recursion.
      this.deeplyFrozen.set(frozen, true);
      this.deeplyFrozen.set(frozen, ![...childrenOf(frozen)].some((part) => this.isMutable(part)));
    }
    return this.deeplyFrozen.get(frozen)!;
  }
}

function isOpaque(value: object): boolean {
  return kindOf(value) === 'opaque' && !encodingOf(value) && !types.isTypedArray(value);
}

/** Records the copy in `copies` before copying its parts, since a part may refer back to it. */
function copyObject(
  value: object,
  copies: Map<object, object>,
  copyPart: (part: unknown) => unknown,
): object {
  const keep = <Copy extends object>(copy: Copy) => (copies.set(value, copy), copy);
  const encoding = encodingOf(value);
  if (encoding) return keep(encoding.decode(copyPart(encoding.encode(value))));
  // A Buffer's own `slice()` would share its memory instead of copying it.
  if (types.isTypedArray(value)) return keep(Uint8Array.prototype.slice.call(value));
  const kind = kindOf(value);
  switch (kind) {
    case 'date':
      return keep(new Date(value as Date));
    case 'map': {
      const map = keep(new Map());
      for (const [key, part] of value as typeof map) map.set(copyPart(key), copyPart(part));
      return map;
    }
    case 'set': {
      const set = keep(new Set());
      for (const part of value as typeof set) set.add(copyPart(part));
      return set;
    }
    default: {
      const prototype = Object.getPrototypeOf(value) as object | null;
      const copy = keep(kind === 'array' ? [] : (Object.create(prototype) as object));
      for (const key of Reflect.ownKeys(value)) {
        const field = Object.getOwnPropertyDescriptor(value, key)!;
        if ('value' in field) field.value = copyPart(field.value);
        Object.defineProperty(copy, key, field);
      }
      return copy;
    }
  }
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
      // Read descriptors, since calling a getter could load a lazy relation.
      return Reflect.ownKeys(value).map(
        (key): unknown => Object.getOwnPropertyDescriptor(value, key)!.value,
      );
  }
}
