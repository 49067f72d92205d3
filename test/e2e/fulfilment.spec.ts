import {
  amend,
  auditDifferences,
  countOutcomes,
  faultyFields,
  hold,
  holdLocks,
  order,
  outcome,
  pagesOf,
  readFeed,
  type Shopper,
  untilLockWaits,
  withdraw,
} from '../orders/support.js';
import { createProduct, createShoppers, mapConcurrent, until, useFleet } from '../support/index.js';

const fleet = useFleet();
const either = (index: number) => fleet.instances[index % 2]!.api;
const describeChange = ({ type, order }) => `${type} ${order.id}`;

let shoppers: Shopper[];
beforeAll(async () => void (shoppers = await createShoppers(either(0), 200)));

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
    'id,status,quantity,unitPriceCents,totalCents,createdAt,confirmedAt,cancelledAt,paymentRef,userId,email,nickname,externalId',
    `${held.id},confirmed,2,4900,9800,${held.createdAt},${confirmedAt},,"a,b",${buyer.id},${email},'=1+1,`,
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

  it('shows two readers every change of a 10,000-order sale once, with the audit clean throughout', async () => {
    const start = await readFeed(either(0));
    const products = await mapConcurrent([0, 1, 2, 3], 1, () =>
      createProduct(either(0), { stock: 2500 }),
    );
    const made: string[] = [];
    let selling = true;

    const sale = mapConcurrent(Array(10_000).keys(), 200, async (n) => {
      const answer = await order(either(n), shoppers[n % 200], products[(n >> 1) % 4]);
      made.push(`placed ${answer.body.id}`);
      if (n % 50 > 0) return answer;
      await amend(either(n + 1), answer.body, 'confirm');
      made.push(`confirmed ${answer.body.id}`);
      return answer;
    }).finally(() => (selling = false));
    const follow = async (reader: number) => {
      const seen: string[] = [];
      for (let { cursor } = start, isLast = false; !isLast;) {
        isLast = !selling;
        const read = await readFeed(either(reader), cursor, 100 - reader);
        seen.push(...read.changes.map(describeChange));
        cursor = read.cursor;
      }
      return seen;
    };
    const differences: unknown[] = [];
    const audits = until(
      async () => {
        differences.push(...(await auditDifferences(either(0))));
        return !selling;
      },
      { timeout: 170_000, interval: 100 },
    );
    const [answers, one, other] = await Promise.all([sale, follow(0), follow(1), audits]);

    expect(countOutcomes(answers)).toEqual({ '201': 10_000 });
    expect(differences).toEqual([]);
    expect(one).toEqual(other);
    expect(one.sort()).toEqual(made.sort());
  }, 180_000);
});
