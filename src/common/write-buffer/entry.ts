import type { Address } from './address.js';

/** An item as Redis and the dead-letter table hold it. */
export interface Entry extends Address {
  /** The body's format. It must be one character when appended, as the append script assumes. */
  readonly version: string;
  /** Milliseconds since 1970. */
  readonly acceptedAt: number;
  readonly body: Buffer;
}
