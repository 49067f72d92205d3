import { createProduct, until, useFleet } from '../support/index.js';

const fleet = useFleet();
const sql = (statement, ...parameters) => fleet.mysql.query(statement, parameters);
const everywhere = (path, check) =>
  until(
    async () => (await Promise.all(fleet.instances.map(({ api }) => api.get(path)))).every(check),
    { timeout: 2_000 },
  );

let unread;

// Made early: an empty outbox does not show that another instance's sweep of it has ended too.
beforeAll(async () => {
  unread = await createProduct(fleet.a.api);
});

it('finds an id on every instance once it is created, though it was just a 404', async () => {
  const { id } = await createProduct(fleet.a.api);
  await everywhere(`/v1/products/${id + 1}`, ({ status }) => status === 404);
  expect((await createProduct(fleet.a.api)).id).toBe(id + 1);
  expect((await fleet.b.api.get(`/v1/products/${id + 1}`)).status).toBe(200);
});

it.each([
  ['products', 'name', `(id, name, price_cents) VALUES (9000, 'Inserted', 100)`],
  ['users', 'nickname', `(id, email, nickname) VALUES (9000, 'sql@example.com', 'Inserted')`],
])(
  'follows an INSERT, UPDATE and DELETE of %s in plain SQL within 2 s',
  async (table, column, row) => {
    const path = `/v1/${table}/9000`;
    await everywhere(path, ({ status }) => status === 404);
    await sql(`INSERT INTO ${table} ${row}`);
    await everywhere(path, ({ body }) => body[column] === 'Inserted');
    await sql(`UPDATE ${table} SET ${column} = 'Updated' WHERE id = 9000`);
    await everywhere(path, ({ body }) => body[column] === 'Updated');
    await sql(`DELETE FROM ${table} WHERE id = 9000`);
    await everywhere(path, ({ status }) => status === 404);
  },
);

it('answers 200, not 304, to the old ETag of a product changed by plain SQL', async () => {
  const { id } = await createProduct(fleet.a.api);
  const path = `/v1/products/${id}`;
  const headers = { 'if-none-match': String((await fleet.b.api.get(path)).headers.etag) };
  expect((await fleet.b.api.get(path, { headers })).status).toBe(304);
  await sql('UPDATE products SET price_cents = 1 WHERE id = ?', id);
  await until(async () => (await fleet.b.api.get(path, { headers })).status === 200, {
    timeout: 2_000,
  });
});

it('reads the row of a cold product once for 2,000 concurrent requests', async () => {
  const { id } = unread;
  // A later change that comes through the binlog shows that the product's own has been read.
  const marker = await sql(
    `INSERT INTO users (email, nickname) VALUES ('marker@example.com', 'Marker')`,
  );
  await everywhere(`/v1/users/${marker.insertId}`, ({ status }) => status === 200);
  await until(async () => (await sql('SELECT id FROM breakwater_cache_outbox')).length === 0);

  await sql(`SET GLOBAL log_output = 'TABLE', general_log = ON`);
  const answers = await Promise.all(
    Array.from({ length: 2_000 }, (_, index) =>
      fleet.instances[index % 2]!.api.get(`/v1/products/${id}`),
    ),
  );
  await sql('SET GLOBAL general_log = OFF');
  expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([200]));
  expect(
    await sql(
      'SELECT argument FROM mysql.general_log WHERE argument LIKE ?',
      '%FROM `products` `%',
    ),
  ).toHaveLength(1);
});
