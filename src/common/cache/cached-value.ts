import type { SharedValue, ValueCodec } from '../encoding/index.js';
import { inEmptyContext } from '../lifecycle/index.js';

/** A value that callers share, and that none of them can change for another. */
export class CachedValue {
  static readonly NOT_FOUND = new CachedValue({ value: null, bytes: 0 });

  readonly bytes: number;
  private readonly frozen: unknown;
  private readonly copy: (() => unknown) | undefined;
  private ready: Promise<unknown> | undefined = undefined;

  constructor({ value, bytes, copy }: SharedValue) {
    this.bytes = bytes;
    this.frozen = value;
    this.copy = copy;
  }

  static decode(bytes: Buffer, codec: ValueCodec): CachedValue {
    return new CachedValue(codec.decodeShared(bytes));
  }

  get isFound(): boolean {
    return this.frozen != null;
  }

  get(): unknown {
    return this.copy ? this.copy() : this.frozen;
  }

  resolved(): Promise<unknown> {
    if (this.copy) return Promise.resolve(this.copy());
    // A promise keeps the async context that it was made in alive.
    return (this.ready ??= inEmptyContext(() => Promise.resolve(this.frozen)));
  }
}
