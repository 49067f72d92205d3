import type { Page } from '../../common/http/index.js';
import type { ReservationView, UserPageQuery } from './reservations.schemas.js';

type Position = NonNullable<UserPageQuery['cursor']>;

/**
 * One page of a user's reservations. `stored` holds the first `limit + 1` rows past the cursor.
 * `unstored` holds the buffered reservations, which were read earlier, so one that was drained
 * between the two reads is in both lists.
 */
export function userPage(
  stored: readonly ReservationView[],
  unstored: readonly ReservationView[],
  { limit, cursor }: UserPageQuery,
): Page<ReservationView> {
  const confirmed = new Set(stored.map(({ productId }) => productId));
  const others = unstored.filter(
    (one) => !confirmed.has(one.productId) && (!cursor || newerFirst(cursor, one) < 0),
  );
  const all = [...stored, ...others].sort(newerFirst);
  const last = all.length > limit ? all[limit - 1] : undefined;
  return {
    items: all.slice(0, limit),
    nextCursor: last ? `${last.createdAt.getTime()}-${last.productId}` : null,
  };
}

function newerFirst(a: Position, b: Position): number {
  return b.createdAt.getTime() - a.createdAt.getTime() || b.productId - a.productId;
}
