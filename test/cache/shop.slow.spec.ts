import { createProduct, createShoppers, mapConcurrent, useFleet } from '../support/index.js';
import { range } from './probe.js';

const fleet = useFleet({ sharedMysql: true });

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
