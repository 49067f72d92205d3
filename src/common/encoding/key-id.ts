import { hash } from 'node:crypto';
import { types } from 'node:util';
import { encodingOf } from './encodings.js';
import { classNameOf, hiddenPartOf, kindOf } from './object-kind.js';

/** Puts the parts of an object, a set or a map in the order in which they are spelt. */
type Arrange = (parts: string[]) => string[];
const sorted: Arrange = (parts) => parts.sort();

const LONGEST_ID = 200;
const DEEPEST = 100;
/** `~` begins every id that is not the key's own text, and UTF-8 cannot carry half a surrogate pair. */
const NEEDS_QUOTING = /^~|\p{Surrogate}/u;

/**
 * The text that stands for a key: two keys are equal if their ids are. `1`, `'1'` and `1n` are one
 * key, because drivers and the binlog disagree about the type of an id.
 */
export function keyId(key: unknown): string {
  if (typeof key === 'number') return String(key);
  const isText = typeof key === 'bigint' || (typeof key === 'string' && !NEEDS_QUOTING.test(key));
  const id = isText ? String(key) : `~${spell(key, 0, sorted)}`;
  return id.length > LONGEST_ID ? `~#${hash('sha256', id, 'base64url')}` : id;
}

/**
 * Text of any length that also tells apart keys which differ only in order, as two ways to sort a
 * list may. It suits entries that nobody evicts, since a writer would have to match the order.
 */
export function spellInOrder(key: unknown): string {
  return spell(key, 0, (parts) => parts);
}

/** What a missing field turns into. As a key, it would make unrelated things stand for each other. */
export function isMissingKey(key: unknown): boolean {
  return key === undefined || key === null || Number.isNaN(key);
}

/** `undefined` for what cannot be a key, and is therefore equal only to itself. */
export function keyIdIfAny(key: unknown): string | undefined {
  try {
    return keyId(key);
  } catch {
    return undefined;
  }
}

/**
 * One argument is the key, and several are a tuple. Those left out at the end do not count, nor do
 * any past the method's `arity`, such as the index that `Array.map` adds.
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
      throw unfitKey(`a ${typeof part}`, 'Use plain values');
  }
}

function spellObject(part: object, depth: number, arrange: Arrange): string {
  if (depth > DEEPEST) throw unfitKey('a circular reference', 'Use plain values');
  const spellOne = (one: unknown) => spell(one, depth, arrange);
  const spellEach = () => Array.from(part as Iterable<unknown>, spellOne);
  const encoding = encodingOf(part);
  if (encoding) return `${JSON.stringify(encoding.name)}(${spellOne(encoding.encode(part))})`;
  if (types.isUint8Array(part)) return `Bytes(${Buffer.from(part).toString('hex')})`;

  const kind = kindOf(part);
  const name = classNameOf(part);
  // With toJSON, a class says that its fields are not its value: luxon's also hold what it has cached.
  if (kind === 'opaque' || (kind === 'active' && 'toJSON' in part)) {
    throw unfitKey(`a ${name}`, `Call registerEncoding(${name}, …), or use plain values`);
  }
  const hidden = hiddenPartOf(part, kind);
  if (hidden) throw unfitKey(`a ${name} with ${hidden}`, 'Use plain values');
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
      // As for the compiler, an instance with no methods is the same as a literal with its fields.
      return `${kind === 'active' ? JSON.stringify(name) : ''}{${arrange(fields).join()}}`;
    }
  }
}

function unfitKey(what: string, advice: string): TypeError {
  return new TypeError(`A key cannot hold ${what}. ${advice}.`);
}
