import { type FindOperator, LessThan } from 'typeorm';
import { z } from 'zod';
import { numeral } from './fields.js';

const MAX_PAGE_SIZE = 100;

export interface Page<Item> {
  readonly items: Item[];
  readonly nextCursor: string | null;
}

/** `?limit=` and `?cursor=`, for a list in descending order of a numeric id. Extend it to filter. */
export const pageQuery = z.strictObject({
  limit: numeral
    .refine((limit) => limit <= MAX_PAGE_SIZE, `Must be at most ${MAX_PAGE_SIZE}`)
    .prefault('20'),
  cursor: numeral.optional(),
});

export type PageQuery = z.output<typeof pageQuery>;

export function pageOf<Item extends z.ZodType>(item: Item) {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable() });
}

/**
 * TypeORM's find options for a page, newest first. They fetch one row more, for `toPage`.
 *
 * @example
 * const rows = await this.articles.find(newestFirst(query, { authorId }));
 * return toPage(rows, query, toView);
 */
export function newestFirst<Where extends object>({ limit, cursor }: PageQuery, where?: Where) {
  const id: { id?: FindOperator<number> } = cursor ? { id: LessThan(cursor) } : {};
  return { where: { ...(where as Where), ...id }, order: { id: 'DESC' as const }, take: limit + 1 };
}

/** From rows fetched with `limit + 1`: the extra one only shows that there is a next page. */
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
