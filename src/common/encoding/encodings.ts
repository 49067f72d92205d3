/** A class, even one whose constructor is private. */
export interface ClassOf<Instance> {
  readonly name: string;
  readonly prototype: Instance;
}

export interface EncodingOptions<Instance, Data> {
  /** Stored with each instance, so keep it when the class is renamed. Default: the class's name. */
  readonly name?: string;
  /** Returns data from which `decode` makes an equal instance. In a key, equal data is one key. */
  readonly encode: (instance: Instance) => Data;
  readonly decode: (data: Data) => Instance;
  /** Set it if instances cannot be changed, so callers can share one. Default: each gets a copy. */
  readonly immutable?: boolean;
}

export interface Encoding extends Required<EncodingOptions<object, unknown>> {
  readonly prototype: object;
}

// Global, not per app: like a decorator's metadata, an encoding belongs to its class.
const byPrototype = new Map<unknown, Encoding>();
const byName = new Map<string, Encoding>();

/**
 * Says how instances of a class are stored and compared, in every key, cached value, batch and
 * write buffer. Call it at the top of a file that every process imports. A subclass needs its own.
 *
 * @example
 * registerEncoding(Decimal, {
 *   encode: (amount) => amount.valueOf(),
 *   decode: (text) => new Decimal(text),
 *   immutable: true,
 * });
 */
export function registerEncoding<Instance extends object, Data>(
  type: ClassOf<Instance>,
  options: EncodingOptions<Instance, Data>,
): void {
  const { name = type.name, encode, decode, immutable = false } = options ?? {};
  const { prototype } = type;
  if (!name || !prototype || typeof encode !== 'function' || typeof decode !== 'function') {
    throw new TypeError('registerEncoding needs a named class, and { encode, decode }.');
  }
  if ((byName.get(name)?.prototype ?? prototype) !== prototype) {
    throw new TypeError(`Two classes are registered as "${name}". Give one of them a { name }.`);
  }
  const encoding = { name, encode, decode, immutable, prototype } as unknown as Encoding;
  byPrototype.set(prototype, encoding);
  byName.set(name, encoding);
}

export function encodingOf(instance: object): Encoding | undefined {
  return byPrototype.get(Object.getPrototypeOf(instance));
}

export function encodingNamed(name: string): Encoding | undefined {
  return byName.get(name);
}
