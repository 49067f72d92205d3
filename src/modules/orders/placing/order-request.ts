import type { Caller } from '../../../common/resilience/index.js';
import type { WantedLine } from '../../products/index.js';

export interface OrderRequest {
  readonly userId: number;
  /** The user and their idempotency key, which together name at most one order. */
  readonly key: string;
  /** Each for another product. */
  readonly lines: readonly WantedLine[];
  readonly couponId: number | null;
  /** The most points to spend. */
  readonly points: number;
  /** The products of its lines, after the parents of those that are variants. */
  readonly productIds: readonly number[];
  /** By sale. It lacks a sale that needs no reservation, or whose check an outage prevented. */
  readonly hasReserved?: ReadonlyMap<number, boolean>;
  /**
   * Set if the buyer has just shown a session, so that their account need not be read. Closing an
   * account ends its sessions, and `ClosedBuyers` cancels an order that was under way.
   */
  readonly isSignedIn?: boolean;
  /** Set if a line places the order, for the entrant whose turn it is. */
  readonly isTurn?: boolean;
  readonly caller?: Caller;
}
