import { createHash } from 'node:crypto';
import { types } from 'node:util';

const LONGEST_ID = 200;
/** `~` begins every id that is not the key's own text, and UTF-8 cannot carry half a surrogate pair. */
const NEEDS_QUOTING = /^~|\p{Surrogate}/u;

/**
 * The text that names a key's entry in L1, in Redis and in the log. `1`, `'1'` and `1n` are one
 * key, because drivers and the binlog disagree about the type of an id.
 */
export function entryId(key: unknown): string {
  if (typeof key === 'number') return String(key);
  const isText = typeof key === 'bigint' || (typeof key === 'string' && !NEEDS_QUOTING.test(key));
  const id = isText ? String(key) : `~${spell(key)}`;
  return id.length > LONGEST_ID ? `~#${createHash('sha256').update(id).digest('base64url')}` : id;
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

function spell(part: unknown): string {
  switch (typeof part) {
    case 'string':
    case 'number':
    case 'bigint':
      return JSON.stringify(String(part));
    case 'boolean':
    case 'undefined':
      return String(part);
    case 'object':
      return part === null ? 'null' : spellObject(part);
    default:
      throw unfitKey(`a ${typeof part}`);
  }
}

function spellObject(part: object): string {
  if (Array.isArray(part)) return `[${part.map(spell).join()}]`;
  if (types.isDate(part)) return `Date(${part.getTime()})`;
  if (types.isUint8Array(part)) return `Bytes(${Buffer.from(part).toString('hex')})`;
  if (types.isSet(part)) return `Set(${[...part].map(spell).sort().join()})`;
  if (types.isMap(part)) return `Map(${[...part].map(spell).sort().join()})`;
  const fields = Object.entries(part);
  // Its state is out of sight, so all such objects would share one entry.
  if (fields.length === 0 && !isPlain(part)) throw unfitKey(`a ${part.constructor.name}`);
  const spelt = fields
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${JSON.stringify(name)}:${spell(value)}`);
  return `{${spelt.sort().join()}}`;
}

/** Also for an object from another realm, as under Jest. */
export function isPlain(object: object): boolean {
  const prototype = Object.getPrototypeOf(object) as object | null;
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

function unfitKey(what: string): TypeError {
  return new TypeError(`A cache key cannot hold ${what}. Give { key } to pick plain values.`);
}
