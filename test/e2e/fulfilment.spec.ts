import {
  amend,
  faultyFields,
  hold,
  holdLocks,
  outcome,
  pagesOf,
  readFeed,
  type Shopper,
  untilLockWaits,
  withdraw,
} from '../orders/support.js';
import { createProduct, createShoppers, useFleet } from '../support/index.js';

const fleet = useFleet({ sharedMysql: true });
const either = (index: number) => fleet.instances[index % 2]!.api;
const describeChange = ({ type, order }) => `${type} ${order.id}`;

let shoppers: Shopper[];
beforeAll(async () => void (shoppers = await createShoppers(either(0), 3)));

it('lists orders by any mix of product, user and status, newest first, across pages', async () => {
  const { api } = fleet.a;
  const products = [await createProduct(api), await createProduct(api)];
  const all: any[] = [];
  for (let n = 0; n < 18; n++) {
    const held = await hold(api, shoppers[n % 2], products[(n >> 1) % 2]);
    if (n % 3 === 1) await amend(api, held, 'confirm');
    if (n % 3 === 2) await withdraw(api, shoppers[n % 2], held);
    all.unshift((await api.admin.get(`/v1/admin/orders/${held.id}`)).body);
  }
  const listed = async (path) => (await pagesOf(api, path)).flatMap(({ items }) => items);

  const filters = Object.entries({
    productId: products[0].id,
    userId: shoppers[1]!.id,
    status: 'held',
  });
  for (let mix = 0; mix < 8; mix++) {
    const chosen = filters.filter((_, bit) => mix & (1 << bit));
    expect(
      await listed(`/v1/admin/orders?limit=2&${new URLSearchParams(chosen).toString()}`),
    ).toEqual(all.filter((each) => chosen.every(([field, value]) => each[field] === value)));
  }
  expect(await listed(`/v1/admin/products/${products[1].id}/orders?limit=4`)).toEqual(
    all.filter(({ productId }) => productId === products[1].id),
  );
  expect(outcome(await api.admin.get('/v1/admin/products/987654/orders'))).toBe('404 not_found');
});

it('exports the orders to ship with their buyers, and keeps a formula as text', async () => {
  const { api } = fleet.a;
  const product = await createProduct(api);
  const buyer = shoppers[2]!;
  const { email } = (await api.patch('/v1/me', { ...buyer, body: { nickname: '=1+1' } })).body;
  await hold(api, buyer, product);
  const held = await hold(api, buyer, product, { quantity: 2 });
  const { confirmedAt } = (await amend(api, held, 'confirm', { paymentRef: 'a,b' })).body;

  const csv = await api.admin.get(`/v1/admin/products/${product.id}/orders.csv?status=confirmed`);
  expect(csv.headers['content-type']).toBe('text/csv; charset=utf-8');
  expect(csv.body.trim().split('\r\n')).toEqual([
    'id,status,quantity,unitPriceCents,totalCents,createdAt,confirmedAt,cancelledAt,paymentRef,userId,email,nickname,externalId,productId,sku,name,discountCents,refundedQuantity,refundedCents,orderLines,orderTotalCents,metadata',
    `${held.id},confirmed,2,4900,9800,${held.createdAt},${confirmedAt},,"a,b",${buyer.id},${email},'=1+1,,${product.id},,Storm lantern,0,0,0,1,9800,`,
  ]);
  expect(outcome(await api.admin.get('/v1/admin/products/987654/orders.csv'))).toBe(
    '404 not_found',
  );
});

describe('the feed of order changes', () => {
  it('gives a change that was written first but committed last', async () => {
    const { a, b, mysql } = fleet;
    const [slow, quick] = [await createProduct(a.api), await createProduct(a.api)];
    const held = await hold(a.api, shoppers[0], slow);
    const start = await readFeed(a.api);

    // The confirmation has written to the feed by the time that a hook waits for this row.
    const gate = await holdLocks(mysql, 'INSERT INTO order_points VALUES (?, 0)', [held.id]);
    const confirmation = amend(a.api, held, 'confirm');
    await untilLockWaits(mysql, 1);
    const overtaking = await hold(b.api, shoppers[0], quick);
    const first = await readFeed(b.api, start.cursor);
    await gate.release('ROLLBACK');
    await confirmation;
    const second = await readFeed(b.api, first.cursor);

    expect(first.changes.map(describeChange)).toEqual([`placed ${overtaking.id}`]);
    expect(second.changes.map(describeChange)).toEqual([`confirmed ${held.id}`]);
  });

  it('refuses a cursor that it never gave, rather than skip what comes before it', async () => {
    const answer = await either(0).admin.get('/v1/admin/order-changes?cursor=987654321');
    expect(faultyFields(answer)).toEqual(['cursor']);
  });
});
