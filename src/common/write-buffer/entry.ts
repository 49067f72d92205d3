import type { Address } from './address.js';

/** An item as Redis and the dead-letter table hold it. */
export interface Entry extends Address {
  /** How the body is encoded. Those that this code writes are one character long. */
  readonly version: string;
  /** Milliseconds since 1970. */
  readonly acceptedAt: number;
  readonly body: Buffer;
}
