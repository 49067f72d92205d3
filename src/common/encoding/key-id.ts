import { hash } from 'node:crypto';
import { types } from 'node:util';
import { encodingOf } from './encodings.js';
import { classNameOf, hiddenPartOf, kindOf } from './object-kind.js';

/** Orders the serialized members of an object, a set or a map. */
type Arrange = (parts: string[]) => string[];
const sorted: Arrange = (parts) => parts.sort();

const LONGEST_ID = 200;
const DEEPEST = 100;
/**
 * Text that cannot be its own id: `~` prefixes serialized keys, and UTF-8 has no lone surrogates.
 */
const NEEDS_QUOTING = /^~|\p{Surrogate}/u;

/**
 * Converts a key to text. Two keys are equal if their ids are equal. `1`, `'1'` and `1n` are one
 * key, because drivers and the binlog disagree about the type of an id.
 */
export function keyId(key: unknown): string {
  if (typeof key === 'number') return String(key);
  const isText = typeof key === 'bigint' || (typeof key === 'string' && !NEEDS_QUOTING.test(key));
  const id = isText ? String(key) : `~${spell(key, 0, sorted)}`;
  return id.length > LONGEST_ID ? `~#${hash('sha256', id, 'base64url')}` : id;
}

/**
 * Serializes a key like `keyId`, but keeps the order of fields, as in a sort order, and never
 * hashes. Use it only for entries that are never evicted, since an eviction would have to match the
 * order.
 */
export function spellInOrder(key: unknown): string {
  return spell(key, 0, (parts) => parts);
}

/**
 * Whether the key probably came from a missing field. Unrelated items would all share such a key.
 */
export function isMissingKey(key: unknown): boolean {
  return key === undefined || key === null || Number.isNaN(key);
}

/** Like `keyId`, but returns `undefined` for a value that cannot be a key, such as a function. */
export function keyIdIfAny(key: unknown): string | undefined {
  try {
    return keyId(key);
  } catch {
    return undefined;
  }
}

/**
 * The key for a call: its only argument, or a tuple of several. It ignores trailing `undefined`
 * arguments, and any beyond the method's `arity`, such as the index that `Array.map` passes.
 */
export function keyOfArguments(args: readonly unknown[], arity = Infinity): unknown {
  let count = Math.min(args.length, arity);
  while (count > 1 && args[count - 1] === undefined) count--;
  if (count === 0) return undefined;
  return count > 1 ? args.slice(0, count) : args[0];
}

function spell(part: unknown, depth: number, arrange: Arrange): string {
  switch (typeof part) {
    case 'string':
    case 'number':
    case 'bigint':
      return JSON.stringify(String(part));
    case 'boolean':
    case 'undefined':
      return String(part);
    case 'object':
      return part === null ? 'null' : spellObject(part, depth + 1, arrange);
    default:
      throw unsupportedKey(`a ${typeof part}`, 'Use plain values');
  }
}

function spellObject(part: object, depth: number, arrange: Arrange): string {
  if (depth > DEEPEST) throw unsupportedKey('a circular reference', 'Use plain values');
  const spellOne = (one: unknown) => spell(one, depth, arrange);
  const spellEach = () => Array.from(part as Iterable<unknown>, spellOne);
  const encoding = encodingOf(part);
  if (encoding) return `${JSON.stringify(encoding.name)}(${spellOne(encoding.encode(part))})`;
  if (types.isUint8Array(part)) return `Bytes(${Buffer.from(part).toString('hex')})`;

  const kind = kindOf(part);
  const name = classNameOf(part);
  // A class with toJSON may have fields that are not part of its value, such as luxon's caches.
  if (kind === 'opaque' || (kind === 'active' && 'toJSON' in part)) {
    throw unsupportedKey(`a ${name}`, `Call registerEncoding(${name}, …), or use plain values`);
  }
  const hidden = hiddenPartOf(part, kind);
  if (hidden) throw unsupportedKey(`a ${name} with ${hidden}`, 'Use plain values');
  switch (kind) {
    case 'array':
      return `[${spellEach().join()}]`;
    case 'date':
      return `Date(${(part as Date).getTime()})`;
    case 'set':
      return `Set(${arrange(spellEach()).join()})`;
    case 'map':
      return `Map(${arrange(spellEach()).join()})`;
    default: {
      const fields = Object.entries(part)
        .filter(([, value]) => value !== undefined)
        .map(([field, value]) => `${JSON.stringify(field)}:${spellOne(value)}`);
      // As in TypeScript's types, an instance with no methods equals a literal with the same
      // fields.
      return `${kind === 'active' ? JSON.stringify(name) : ''}{${arrange(fields).join()}}`;
    }
  }
}

function unsupportedKey(what: string, advice: string): TypeError {
  return new TypeError(`A key cannot hold ${what}. ${advice}.`);
}
