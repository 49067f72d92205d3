import type { SharedValue, ValueCodec } from '../encoding/index.js';

/** A value that callers share, and that none of them can change for another. */
export class CachedValue {
  static readonly NOT_FOUND = new CachedValue({ value: null }, 0);

  private readonly frozen: unknown;
  private readonly copy: (() => unknown) | undefined;
  private readonly ready: Promise<unknown>;

  private constructor(
    { value, copy }: SharedValue,
    readonly bytes: number,
  ) {
    this.frozen = value;
    this.copy = copy;
    this.ready = Promise.resolve(value);
  }

  static decode(bytes: Buffer, codec: ValueCodec): CachedValue {
    return new CachedValue(codec.decodeShared(bytes), bytes.length);
  }

  get isFound(): boolean {
    return this.frozen != null;
  }

  get(): unknown {
    return this.copy ? this.copy() : this.frozen;
  }

  resolved(): Promise<unknown> {
    return this.copy ? Promise.resolve(this.copy()) : this.ready;
  }
}
