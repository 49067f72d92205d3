import { createProduct, createShoppers, mapConcurrent, until, useFleet } from '../support/index.js';
import { range } from './probe.js';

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
    range(0, 2_000).map((index) => fleet.instances[index % 2]!.api.get(`/v1/products/${id}`)),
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

it('shows on B each name and price just given to A, in 1,000 rounds beside other readers', async () => {
  const { a, b } = fleet;
  const products = await mapConcurrent(range(0, 50), 10, () => createProduct(a.api));
  const writers = products.map(async ({ id }) => {
    const readOnB = () => b.api.get(`/v1/products/${id}`);
    for (const round of range(1, 20)) {
      const body = { name: `Name ${round}`, priceCents: round };
      const writing = a.api.admin.patch(`/v1/admin/products/${id}`, { body });
      // It leaves the old answer ready-made on B, or its load races the write.
      const racing = readOnB();
      expect((await writing).status).toBe(200);
      expect((await readOnB()).body).toMatchObject(body);
      expect((await racing).status).toBe(200);
    }
  });
  await Promise.all(writers);
});

it('lets no token in on B after its sign-out on A, in 10,000 rounds beside other readers', async () => {
  const { a, b } = fleet;
  // The guard has let a token in by the time an id is refused, and neither answer costs a query.
  const statusOnB = async (token) => (await b.api.get('/v1/orders/!', { token })).status;
  const outcomes = await mapConcurrent(
    await createShoppers(a.api, 10_000),
    100,
    async ({ id, token }) => {
      const before = await statusOnB(token);
      const racing = id % 4 === 0 ? statusOnB(token) : undefined;
      const { status } = await a.api.delete('/v1/sessions/current', { token });
      const after = await statusOnB(token);
      await racing;
      return [before === 401 ? 'refused' : 'let in', status, after].join();
    },
  );
  expect(new Set(outcomes)).toEqual(new Set(['let in,204,401']));
}, 240_000);
