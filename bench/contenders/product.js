import mysql from 'mysql2/promise';

/** The JSON of the first product, for a contender that has one answer for every id. */
export async function loadOneProduct(uri) {
  const options = { uri, timezone: 'Z', allowPublicKeyRetrieval: true };
  const connection = await mysql.createConnection(options);
  const [[row]] = await connection.query('SELECT * FROM products ORDER BY id LIMIT 1');
  await connection.end();
  return JSON.stringify(toProduct(row));
}

/** A row of `products` in the shape that Breakwater answers with, so that the bodies match. */
export function toProduct(row) {
  const window = (opensAt, closesAt) => opensAt && { opensAt, closesAt };
  return {
    id: row.id,
    parentId: row.parent_id,
    name: row.name,
    description: row.description,
    priceCents: row.price_cents,
    sku: row.sku,
    attributes: JSON.parse(row.attributes ?? '{}'),
    images: JSON.parse(row.images ?? '[]'),
    status: row.status,
    perUserLimit: row.per_user_limit,
    capacity: row.capacity,
    holdSeconds: row.hold_seconds,
    reservationWindow: window(row.reservation_opens_at, row.reservation_closes_at),
    saleWindow: window(row.sale_opens_at, row.sale_closes_at),
    requiresReservation: Boolean(row.requires_reservation),
    allocation: row.allocation,
    admitPerMinute: row.admit_per_minute,
    version: row.version,
    createdAt: row.created_at,
  };
}
