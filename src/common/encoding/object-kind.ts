// Keys, stored values and copies all classify objects here, so that they cannot disagree.
import { types } from 'node:util';

export type ObjectKind =
  | 'array'
  | 'bytes'
  | 'date'
  | 'map'
  | 'set'
  /** An object literal, or one with no prototype. */
  | 'plain'
  /** An instance of a class that has only fields. */
  | 'data'
  /** An instance of a class with methods or accessors, which may mutate it even on a read. */
  | 'active'
  /** Its state is not all in its fields: a built-in such as a URL, or a class with `#private` ones. */
  | 'opaque';

/**
 * Matches source that uses `this.#field`, its down-levelled forms, or a WeakMap keyed by `this`.
 */
const USES_HIDDEN_STATE =
  /[\w$)\]?]\.#[\w$]|(?:private_?field_?[gs]et|__private[gs]et)\w*\)?\(this\b|\.[gs]et\(this[,)]/i;

const kindsOfClasses = new WeakMap<object, ObjectKind>();

export function kindOf(object: object): ObjectKind {
  const prototype = Object.getPrototypeOf(object) as object | null;
  const builtIn = builtInKindOf(object);
  // A subclass of Array or Map is opaque, since it would be decoded as its base class.
  if (builtIn) return builtIn === 'bytes' || isRoot(parentOf(prototype)) ? builtIn : 'opaque';
  if (isRoot(prototype)) return 'plain';
  if (isIterator(object)) return 'opaque';
  return kindOfClass(prototype!);
}

export function kindOfClass(prototype: object): ObjectKind {
  let kind = kindsOfClasses.get(prototype);
  if (!kind) kindsOfClasses.set(prototype, (kind = inspectClass(prototype)));
  return kind;
}

export function isIterator(value: unknown): boolean {
  return typeof value === 'object' && value !== null && Symbol.iterator in value && 'next' in value;
}

export function classNameOf(object: object): string {
  return (object.constructor as { name?: string } | undefined)?.name || 'class with no name';
}

/**
 * Returns the name of the static field that holds this instance, as `ACTIVE` in `Status.ACTIVE`.
 */
export function constantNameOf(object: object): string | undefined {
  const type: unknown = object.constructor;
  if (typeof type !== 'function' || type === Object) return undefined;
  for (const name in type) if (Reflect.get(type, name) === object) return name;
  return undefined;
}

/** Describes any part of the object that `Object.entries` or iteration would miss. */
export function hiddenPartOf(object: object, kind: ObjectKind): string | undefined {
  const names = Object.keys(object);
  const visible = names.length;
  if (kind === 'array') {
    // Indexes are listed first. So if a hole and an extra field cancel out, the field is last.
    const isWhole = visible === (object as unknown[]).length;
    const endsInIndex = visible === 0 || names.at(-1) === String(visible - 1);
    return isWhole && endsInIndex ? undefined : 'holes or fields of its own';
  }
  if (kind === 'date' || kind === 'map' || kind === 'set') {
    return visible === 0 ? undefined : 'fields of its own';
  }
  const keys = Reflect.ownKeys(object);
  if (keys.length === visible) return undefined;
  const hidden = keys.find((key) => {
    const field = Object.getOwnPropertyDescriptor(object, key)!;
    // TypeORM copies a lazy relation's accessor from the class onto each entity. It holds no data.
    const isInherited = 'get' in field && key in (parentOf(object) ?? {});
    return typeof key === 'symbol' || !(field.enumerable || isInherited);
  });
  return hidden === undefined ? undefined : `the hidden field ${String(hidden)}`;
}

/** Not `instanceof`, which fails for an object from another realm, as under Jest. */
function builtInKindOf(object: object): ObjectKind | undefined {
  if (Array.isArray(object)) return 'array';
  if (Buffer.isBuffer(object)) return 'bytes';
  if (types.isDate(object)) return 'date';
  if (types.isMap(object)) return 'map';
  return types.isSet(object) ? 'set' : undefined;
}

function inspectClass(prototype: object): ObjectKind {
  let kind: ObjectKind = 'data';
  for (let link: object | null = prototype; !isRoot(link); link = parentOf(link)) {
    const members = Object.getOwnPropertyDescriptors(link);
    if (isNative(link!.constructor) && Object.hasOwn(link!, 'constructor')) return 'opaque';
    if (Reflect.ownKeys(members).some((key) => key !== 'constructor')) kind = 'active';
    // Reflection cannot see a private field, but the source of the code that uses one shows it.
    const code = Object.values(members).flatMap((member) => Object.values(member) as unknown[]);
    const sources = code.filter((part) => typeof part === 'function').map(String);
    if (sources.some((source) => USES_HIDDEN_STATE.test(source))) return 'opaque';
  }
  return kind;
}

function isNative(constructor: unknown): boolean {
  return typeof constructor === 'function' && /\[native code]\s*}$/.test(String(constructor));
}

function parentOf(object: object | null): object | null {
  return object && (Object.getPrototypeOf(object) as object | null);
}

/** `Object.prototype` of any realm, or none. */
function isRoot(prototype: object | null): boolean {
  return parentOf(prototype) === null;
}
