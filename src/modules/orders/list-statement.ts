import type { Statement } from '../../common/database/index.js';
import { ORDER_COLUMNS } from './order-row.js';
import { orderStatus } from './order.js';
import type { OrdersQuery } from './order.schemas.js';

/** The indexes in which a product's orders are found, each sorted by status and then by order. */
const PRODUCT_INDEXES = [
  { table: 'orders', index: 'orders_by_product', column: 'product_id', id: 'id' },
  { table: 'orders', index: 'orders_by_parent', column: 'parent_id', id: 'id' },
  { table: 'order_lines', index: 'order_lines_by_product', column: 'product_id', id: 'order_id' },
  { table: 'order_lines', index: 'order_lines_by_parent', column: 'parent_id', id: 'order_id' },
];

const HAS_PRODUCT = `(SELECT ? IN (orders.product_id, orders.parent_id) OR COUNT(*) > 0
  FROM order_lines AS line WHERE line.order_id = orders.id AND ? IN (line.product_id, line.parent_id))`;

/**
 * Selects a page plus one row, newest first. Each filter forces an index that is already sorted
 * that way, since the optimiser often prefers to scan the whole table by id. A parent's orders are
 * those of its variants.
 */
export function listStatement(query: OrdersQuery): Statement {
  const { productId, userId, paymentRef, status, limit } = query;
  const cursor = query.cursor ?? Number.MAX_SAFE_INTEGER;
  if (productId && !userId && !paymentRef) return ofProduct({ ...query, cursor });

  const conditions = Object.entries({
    'user_id = ?': userId && [userId],
    'payment_ref = ?': paymentRef && [paymentRef],
    [HAS_PRODUCT]: productId && [productId, productId],
    'status = ?': status && [status],
    'id < ?': [cursor],
  }).filter(([, values]) => values);
  return [
    `SELECT ${ORDER_COLUMNS} FROM orders FORCE INDEX (${indexFor(query)})
     WHERE ${conditions.map(([condition]) => condition).join(' AND ')} ORDER BY id DESC LIMIT ?`,
    [...conditions.flatMap(([, values]): unknown => values), limit + 1],
  ];
}

/**
 * Reads a page for each index and status, and merges them. That saves further indexes, which would
 * slow down every insert.
 */
function ofProduct({ productId, status, cursor, limit }: OrdersQuery): Statement {
  const statuses = status ? [status] : orderStatus.options;
  const runs = PRODUCT_INDEXES.flatMap(({ table, index, column, id }) =>
    statuses.map((each): Statement => [
      `(SELECT DISTINCT ${id} AS id FROM ${table} FORCE INDEX (${index})
          WHERE ${column} = ? AND status = ? AND ${id} < ? ORDER BY ${id} DESC LIMIT ?)`,
      [productId, each, cursor, limit + 1],
    ]),
  );
  return [
    `SELECT ${ORDER_COLUMNS} FROM (
       ${runs.map(([sql]) => sql).join(' UNION ALL ')} ORDER BY id DESC LIMIT ?
     ) AS page STRAIGHT_JOIN orders ON orders.id = page.id ORDER BY page.id DESC`,
    [...runs.flatMap(([, parameters]) => parameters), limit + 1],
  ];
}

function indexFor({ userId, paymentRef, status }: OrdersQuery): string {
  if (paymentRef) return 'orders_by_payment';
  if (userId) return 'orders_by_user';
  return status ? 'orders_by_status' : 'PRIMARY';
}
