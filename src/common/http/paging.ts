import { And, type FindOperator, LessThan, LessThanOrEqual, MoreThanOrEqual } from 'typeorm';
import { z } from 'zod';
import { idInUrl, numeral } from './fields.js';

const DEFAULT_PAGE_SIZE = 20;
const MAX_PAGE_SIZE = 100;

export interface Page<Item> {
  readonly items: Item[];
  readonly nextCursor: string | null;
}

/** `?limit=` and `?cursor=`, for a list in descending order of a numeric id. Extend it to filter. */
export const pageQuery = z.strictObject({
  limit: idInUrl
    .refine((limit) => limit <= MAX_PAGE_SIZE, `Must be at most ${MAX_PAGE_SIZE}`)
    .meta({ maximum: MAX_PAGE_SIZE })
    .default(DEFAULT_PAGE_SIZE)
    .describe(`Default: ${DEFAULT_PAGE_SIZE}`),
  cursor: numeral.optional().describe('The nextCursor of the page before'),
});

export type PageQuery = z.output<typeof pageQuery>;

export function pageOf<Item extends z.ZodType>(item: Item) {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable() });
}

/**
 * TypeORM's find options for a page, newest first. They fetch one row more, for `toPage`. The
 * table needs an index on the columns of `where`, in the order given, followed by `id`.
 *
 * @example
 * const rows = await this.articles.find(newestFirst(query, { authorId }));
 * return toPage(rows, query, toView);
 */
export function newestFirst<Where extends object>({ limit, cursor }: PageQuery, where?: Where) {
  const bounds: Record<string, FindOperator<unknown>> = cursor ? { id: LessThan(cursor) } : {};
  const order: Record<string, 'DESC'> = {};
  for (const [column, value] of Object.entries(where ?? {})) {
    if (typeof value !== 'number' && typeof value !== 'boolean') continue;
    // With `column = ?`, MySQL may scan the primary key, and MariaDB scans every row newer than the
    // cursor. TypeORM cannot force an index, so write the condition as a range of one value and
    // sort by the column: only the intended index can serve that query.
    bounds[column] = And(MoreThanOrEqual(value), LessThanOrEqual(value));
    order[column] = 'DESC';
  }
  return {
    where: { ...where, ...bounds } as Where,
    order: { ...order, id: 'DESC' as const },
    take: limit + 1,
  };
}

/**
 * Makes a page from rows fetched with `limit + 1`. The extra row shows that there is a next page.
 */
export function toPage<Row extends { id: number | string }, Item>(
  rows: readonly Row[],
  { limit }: Pick<PageQuery, 'limit'>,
  toItem: (row: Row) => Item,
): Page<Item> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    items: rows.slice(0, limit).map((row) => toItem(row)),
    nextCursor: last ? String(last.id) : null,
  };
}
