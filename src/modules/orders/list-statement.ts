import { orderStatus } from './order.js';
import type { OrdersQuery } from './order.schemas.js';

type Statement = [sql: string, parameters: unknown[]];

/**
 * Selects a page plus one row, newest first. Each filter forces an index that is already sorted
 * that way, since the optimiser often prefers to scan the whole table by id.
 */
export function listStatement(query: OrdersQuery): Statement {
  const { productId, userId, status, limit } = query;
  if (!productId || userId || status) return select('*', query);

  // `orders_by_product` is sorted by status before id. Reading a page for each status and merging
  // them avoids one more index, which would slow down every insert.
  const runs = orderStatus.options.map((each) => select('id', { ...query, status: each }));
  return [
    `SELECT orders.* FROM (
       ${runs.map(([sql]) => `(${sql})`).join(' UNION ALL ')} ORDER BY id DESC LIMIT ?
     ) AS page STRAIGHT_JOIN orders ON orders.id = page.id ORDER BY page.id DESC`,
    [...runs.flatMap(([, parameters]) => parameters), limit + 1],
  ];
}

function select(columns: string, query: OrdersQuery): Statement {
  const conditions = Object.entries({
    'user_id = ?': query.userId,
    'product_id = ?': query.productId,
    'status = ?': query.status,
    'id < ?': query.cursor ?? Number.MAX_SAFE_INTEGER,
  }).filter(([, value]) => value !== undefined);
  return [
    `SELECT ${columns} FROM orders FORCE INDEX (${indexFor(query)})
     WHERE ${conditions.map(([condition]) => condition).join(' AND ')} ORDER BY id DESC LIMIT ?`,
    [...conditions.map(([, value]) => value), query.limit + 1],
  ];
}

function indexFor({ userId, productId, status }: OrdersQuery): string {
  if (userId) return 'orders_by_user';
  if (productId) return 'orders_by_product';
  return status ? 'orders_by_status' : 'PRIMARY';
}
