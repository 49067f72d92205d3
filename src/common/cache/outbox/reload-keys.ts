import { ValueCodec } from '../../encoding/index.js';
import type { Eviction } from '../invalidation/eviction.js';

/** Turns the keys that `writeThrough` reloads after the second delete into bytes, and back. */
export class ReloadKeys {
  private readonly codec = new ValueCodec({ subject: 'A key for writeThrough' });

  /** A sweep could not load a tenant's entry, since it has no tenant's context. */
  encode({ reload, tenant }: Eviction): Buffer | undefined {
    return reload && tenant === undefined ? this.codec.encode(reload) : undefined;
  }

  /** A key of a class that only the writer knows is still evicted, and the next read loads it. */
  decode(bytes: Buffer): unknown[] | undefined {
    try {
      return this.codec.decode(bytes) as unknown[];
    } catch {
      return undefined;
    }
  }
}
