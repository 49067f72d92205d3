export interface Pair {
  readonly followerId: number;
  readonly followeeId: number;
}

export interface FollowChange extends Pair {
  readonly follows: boolean;
}

export interface StoredPair extends Pair {
  readonly id: number;
}

export interface FollowPlan {
  /** The changes that make a difference, one for each pair at most. */
  readonly effective: FollowChange[];
  /** New rows, and those whose `mutual` changes. */
  readonly written: (Pair & { readonly mutual: boolean })[];
  readonly removedIds: number[];
}

const keyOf = ({ followerId, followeeId }: Pair) => `${followerId} ${followeeId}`;

const reverse = (pair: Pair): Pair => ({
  followerId: pair.followeeId,
  followeeId: pair.followerId,
});

export const bothWays = (pairs: Pair[]): Pair[] => pairs.flatMap((pair) => [pair, reverse(pair)]);

export const usersOf = (pairs: Pair[]): number[] => [
  ...new Set(bothWays(pairs).map(({ followerId }) => followerId)),
];

/** What to write for a batch, given the rows that its pairs have either way. A later change wins. */
export function planFollows(changes: FollowChange[], stored: StoredPair[]): FollowPlan {
  const ids = new Map(stored.map((row) => [keyOf(row), row.id]));
  const wanted = new Map(changes.map((change) => [keyOf(change), change]));
  const willExist = (pair: Pair) => wanted.get(keyOf(pair))?.follows ?? ids.has(keyOf(pair));

  const effective = [...wanted.values()].filter((one) => one.follows !== ids.has(keyOf(one)));
  return {
    effective,
    written: bothWays(effective)
      .filter(willExist)
      .map((pair) => ({ ...pair, mutual: willExist(reverse(pair)) })),
    removedIds: effective.flatMap((change) => ids.get(keyOf(change)) ?? []),
  };
}
