import { groupBy } from '../lists/index.js';

export type Statement = [sql: string, parameters: unknown[]];

/**
 * A CASE expression that gives each id its value, with which one UPDATE changes many rows in
 * different ways. MySQL tries the branches one by one, so ids with the same value share a branch.
 */
export function caseOf(
  idColumn: string,
  values: ReadonlyMap<number, unknown>,
  otherwise: string,
): Statement {
  const branches = [...groupBy(values.keys(), (id) => values.get(id))];
  return [
    `CASE${` WHEN ${idColumn} IN (?) THEN ?`.repeat(branches.length)} ELSE ${otherwise} END`,
    branches.flatMap(([value, ids]) => [ids, value]),
  ];
}
