/// <reference lib="es2024.string" />

const DEEPEST = 32;
const BYTE_ORDER_MARK = 0xfeff;

/**
 * Whether the value survives msgpackr's encoding and decoding unchanged. When in doubt it returns
 * false, and the value goes to the slower `ValueCodec`, which encodes it or explains why it
 * cannot. This is stricter than `kindOf`, since it describes msgpackr's limits and not the codec's.
 */
export function isPlainData(value: unknown, depth = 0): boolean {
  switch (typeof value) {
    case 'number':
      return !Object.is(value, -0);
    case 'string':
      return isPlainText(value);
    case 'bigint':
    case 'boolean':
    case 'undefined':
      return true;
    case 'object':
      return value === null || (depth < DEEPEST && isPlainObject(value, depth + 1));
    default:
      return false;
  }
}

/** Without its native addon, msgpackr drops a byte order mark from the start of a long string. */
function isPlainText(text: string): boolean {
  return text.isWellFormed() && text.charCodeAt(0) !== BYTE_ORDER_MARK;
}

function isPlainObject(object: object, depth: number): boolean {
  const prototype: unknown = Object.getPrototypeOf(object);
  if (prototype === Object.prototype) return hasPlainFields(object, depth);
  if (prototype === Buffer.prototype) return true;
  const keys = Reflect.ownKeys(object);
  switch (prototype) {
    case Array.prototype: {
      // Indexes are listed before `length`, so this checks for no holes and no extra fields.
      const array = object as unknown[];
      return keys.length === array.length + 1 && keys.at(-1) === 'length' && arePlain(array, depth);
    }
    case Date.prototype:
      return keys.length === 0 && !Number.isNaN((object as Date).getTime());
    case Map.prototype:
    case Set.prototype:
      return keys.length === 0 && arePlain(object as Iterable<unknown>, depth);
    default:
      return false;
  }
}

function hasPlainFields(object: object, depth: number): boolean {
  let visible = 0;
  for (const name in object) {
    // msgpackr renames `__proto__`, and uses `constructor` to detect an object's type.
    if (name === '__proto__' || name === 'constructor' || !isPlainText(name)) return false;
    if (!isPlainData((object as Record<string, unknown>)[name], depth)) return false;
    visible++;
  }
  return (
    visible === Object.getOwnPropertyNames(object).length &&
    Object.getOwnPropertySymbols(object).length === 0
  );
}

function arePlain(parts: Iterable<unknown>, depth: number): boolean {
  return [...parts].every((part) => isPlainData(part, depth));
}
