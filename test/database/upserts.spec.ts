import { createShoppers, until, useFleet } from '../support/index.js';
import { createReservable, reserve, reservedBy, sortedIds } from '../write-buffer/shop.js';

// A batch [held, overtaken, fresh] waits at its first row, while another session inserts the second
// and one more. With `ON DUPLICATE KEY UPDATE id = id`, MariaDB then gives `fresh` the id after
// that of `overtaken`, finds that id taken, and drops the row as a duplicate.

const fleet = useFleet({ sharedMysql: true, instances: 1 });

/** Inserts a row without committing. `waitedFor` resolves once something waits for a lock. */
async function hold(sql: string, rows: unknown[][]) {
  const connection = await fleet.mysql.connect();
  await connection.query('BEGIN');
  await connection.query(sql, [rows]);
  const table = /INTO (\w+)/.exec(sql)![1];
  const waits = `SELECT 1 FROM information_schema.innodb_trx
    WHERE trx_state = 'LOCK WAIT' AND trx_query LIKE 'INSERT INTO ${table}%' AND trx_query LIKE ?`;
  return {
    // The table is refreshed only after it has been left alone for 100 ms.
    waitedFor: (text: string) =>
      until(async () => (await fleet.mysql.query(waits, [`%${text}%`])).length, { interval: 150 }),
    commit: () => connection.query('COMMIT').then(() => connection.end()),
  };
}

it('stores every reservation of a batch that another writer overtakes', async () => {
  const { a, mysql } = fleet;
  const product = await createReservable(a);
  const shoppers = await createShoppers(a.api, 5);
  const [first, held, overtaken, fresh, other] = shoppers;
  const insert = 'INSERT INTO reservations (product_id, user_id) VALUES ?';
  const rowsOf = (...users) => users.map(({ id }) => [product.id, id]);
  const [gate, blocker] = [await hold(insert, rowsOf(first)), await hold(insert, rowsOf(held))];

  // While the drain is stuck on the first, the next three gather into one batch.
  await reserve(a, product, first);
  await gate.waitedFor(`(${product.id}, ${first!.id},`);
  for (const shopper of [held, overtaken, fresh]) {
    expect((await reserve(a, product, shopper)).status).toBe(202);
  }
  await gate.commit();
  await blocker.waitedFor(`(${product.id}, ${fresh!.id},`);
  await mysql.query(insert, [rowsOf(overtaken, other)]);
  await blocker.commit();

  await until(async () => (await reservedBy(mysql, product)).length === shoppers.length);
  expect(await reservedBy(mysql, product)).toEqual(sortedIds(shoppers));
});

it('imports every user of a batch that another writer overtakes', async () => {
  const { a, mysql } = fleet;
  const emails = ['a-held', 'b-overtaken', 'c-fresh', 'd-other'].map(
    (name) => `${name}@example.com`,
  );
  const insert = 'INSERT INTO users (email, nickname) VALUES ?';
  const rowsOf = (...indexes) => indexes.map((index) => [emails[index], 'Ada']);
  const blocker = await hold(insert, rowsOf(0));

  const users = emails.slice(0, 3).map((email) => ({ email, nickname: 'Ada' }));
  const answer = a.api.admin.post('/v1/admin/users', { body: { users } });
  await blocker.waitedFor(emails[2]!);
  await mysql.query(insert, [rowsOf(1, 3)]);
  await blocker.commit();

  expect(await answer).toMatchObject({ status: 201, body: { items: users } });
});
