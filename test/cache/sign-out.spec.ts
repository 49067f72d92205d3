import { createShoppers, mapConcurrent, useFleet } from '../support/index.js';

const fleet = useFleet();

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
