import { awaitPendingWrites } from '../../scripts/upgrade/questions.js';
import { until, useServers } from '../support/index.js';
import {
  APPEND_TO_FEED,
  NO_DEFAULT,
  expectSameAnswers,
  expectWholeProducts,
  FIXTURES,
  useUpgraded,
} from './support.js';

const servers = useServers({ topology: 'single', sharedMysql: true });

// The tests share one instance. Those that only read come first.
describe.each(FIXTURES)('the data of $name', (fixture) => {
  const shop = useUpgraded(fixture, servers);
  const { users, products, coupons, orders, ...story } = fixture.story;

  const read = async (path: string) => (await shop.api.admin.get(`/v1/admin/${path}`)).body;
  const send = (path: string, body: unknown, key?: string) =>
    shop.api.admin.post(`/v1/admin/${path}`, { body, key });
  const order = (token: string, key: string, body: unknown) =>
    shop.api.post('/v1/orders', { token, key, body });
  const recorded = (path: string) => fixture.answers.find((one) => one.path === path).body;
  const recordedFeed = recorded(`/v1/admin/order-changes?cursor=${story.feedCursor}&limit=100`);

  it('serves no product in the shape that the release cached', async () => {
    await expectWholeProducts(shop.api, fixture);
  });

  it('goes on with the feed from a cursor inside a batch', async () => {
    const items: unknown[] = [];
    let page = { items: [], nextCursor: story.feedCursor };
    do {
      page = await read(`order-changes?cursor=${page.nextCursor}&limit=2`);
      items.push(...page.items);
    } while (page.items.length > 0);

    expect({ items, nextCursor: page.nextCursor }).toMatchObject(recordedFeed);
  });

  it('stores each pending reservation and each logged view once', async () => {
    await awaitPendingWrites(shop.api, fixture.story);

    const { items } = await read(`products/${products.ticket}/reservations`);
    expect(items.map(({ userId }) => userId).sort()).toEqual(story.reservedBy);
    expect((await shop.api.get(`/v1/products/${products.lantern}/stats`)).body.views).toBe(
      story.views,
    );
  });

  it('gives every answer that the release gave', async () => {
    await expectSameAnswers(shop.api, fixture.answers);
  });

  it('accepts an old password', async () => {
    expect((await shop.api.post('/v1/sessions', { body: story.signIn })).status).toBe(201);
  });

  it('replays each request with an old idempotency key, and changes nothing', async () => {
    const { erased } = users;
    for (const { path, token, key, body, id } of story.keyedRequests) {
      if (token === erased.token) continue;
      const caller = token ? shop.api : shop.api.admin;
      expect({
        key,
        ...(await caller.post(path, { key, body, ...(token && { token }) })),
      }).toMatchObject({
        key,
        status: 201,
        headers: { 'idempotent-replayed': 'true' },
        body: { id },
      });
    }
    const other = await order(users.bo.token, 'held', { productId: products.lantern, quantity: 1 });
    expect(other.body.code).toBe('idempotency_key_reused');
    const ledgers = fixture.answers.filter(({ path }) =>
      /admin.*(stock|points|coupons|changes)/.test(path),
    );
    await expectSameAnswers(shop.api, ledgers);
  });

  it('lists old refunds, and shows them in the feed', async () => {
    const feed = await read('order-changes?limit=100');
    for (const name of ['restocked', 'writtenOff']) {
      const { id, productId, quantity, totalCents, ...old } = recorded(
        `/v1/admin/orders/${orders[name]}`,
      );
      const refund = {
        orderId: id,
        amountCents: totalCents,
        lines: [{ productId, quantity, amountCents: totalCents }],
        restock: old.restocked,
        reason: old.cancelReason,
        createdAt: old.cancelledAt,
      };
      expect((await read(`orders/${id}/refunds`)).items).toMatchObject([refund]);
      expect(feed.items.filter((item) => item.refund?.orderId === id)).toMatchObject([
        {
          type: 'refunded',
          refund,
          order: { refundedCents: totalCents, lines: [{ refundedQuantity: quantity }] },
        },
      ]);
    }
    for (const name of ['confirmed', 'cancelledByShop', 'cancelledByBuyer', 'expired']) {
      expect((await read(`orders/${orders[name]}/refunds`)).items).toEqual([]);
    }
  });

  it('finds both orders of a shared paymentRef, and accepts their confirmations again', async () => {
    const shared = {
      'one-buyer': [orders.paidTogether2, orders.paidTogether1],
      'two-buyers': [orders.paidAcross2, orders.paidAcross1],
    };
    for (const [paymentRef, ids] of Object.entries(shared)) {
      expect((await read(`orders?paymentRef=${paymentRef}`)).items.map(({ id }) => id)).toEqual(
        ids,
      );
      for (const id of ids)
        expect((await send(`orders/${id}/confirm`, { paymentRef })).status).toBe(200);
    }
  });

  it("refuses another buyer's old paymentRef", async () => {
    const { body } = await send(`orders/${orders.held}/confirm`, { paymentRef: 'one-buyer' });
    expect(body.code).toBe('payment_ref_reused');
  });

  it('confirms, refunds by line, cancels and expires old orders, and adds that to the feed', async () => {
    const productId = products.lantern;
    const before = await read(`products/${productId}/stock`);
    const oneUnit = { lines: [{ productId, quantity: 1 }], reason: 'Too small', restock: true };

    await send(`orders/${orders.held}/confirm`, { paymentRef: 'pay-new' });
    await send(`orders/${orders.held}/refunds`, oneUnit, 'one');
    await send(`orders/${orders.extended}/confirm`, {});
    await shop.api.post(`/v1/orders/${orders.heldToCancel}/cancel`, { token: users.bo.token });
    await servers.mysql.query('UPDATE orders SET expires_at = UTC_TIMESTAMP() WHERE id = ?', [
      orders.heldToExpire,
    ]);
    await until(async () => (await read(`products/${productId}/stock`)).held === 0);

    const { items } = await read(`order-changes?cursor=${recordedFeed.nextCursor}`);
    expect(items.map(({ type, order, refund }) => [type, order.id, refund?.amountCents])).toEqual([
      ['confirmed', orders.held, undefined],
      ['partly_refunded', orders.held, 4_900],
      ['confirmed', orders.extended, undefined],
      ['cancelled', orders.heldToCancel, undefined],
      ['expired', orders.heldToExpire, undefined],
    ]);
    expect(await read(`products/${productId}/stock`)).toMatchObject({
      total: before.total,
      sold: before.sold + 5,
      available: before.available + 7,
    });
  });

  it('takes back the points and the sales of an old order that is refunded in parts', async () => {
    const productId = products.lantern;
    const figures = async () => {
      const [{ units }] = await servers.mysql.query(
        `SELECT units FROM product_sales WHERE product_id = ? AND period = 'all'`,
        [productId],
      );
      return { units, balance: (await read(`users/${users.ada.id}/points`)).balance };
    };
    const { units, balance } = await figures();
    const returned = { reason: 'Returned', restock: false };

    await send(
      `orders/${orders.confirmed}/refunds`,
      { ...returned, lines: [{ productId, quantity: 1 }] },
      'one',
    );
    expect(await figures()).toEqual({ units: units - 1, balance: balance - 49 });
    await send(`orders/${orders.confirmed}/cancel`, returned);
    expect(await figures()).toEqual({ units: units - 3, balance: balance - 147 });
  });

  it("counts old orders toward a buyer's limit", async () => {
    const { body } = await order(users.ada.token, 'third', {
      productId: products.limited,
      quantity: 1,
    });
    expect(body.code).toBe('limit_reached');
  });

  it('spends an old coupon and old points on a basket that needs an old reservation', async () => {
    const lines = [products.lantern, products.ticket].map((productId) => ({
      productId,
      quantity: 1,
    }));
    const place = (couponId: number) =>
      order(users.ada.token, 'basket', { lines, couponId, points: 100 });

    expect((await place(coupons.redeemed)).status).toBe(409);
    expect(await place(coupons.usable)).toMatchObject({
      status: 201,
      body: { couponId: coupons.usable, points: 100 },
    });
  });

  it('lets no instance of 0.1.0 change an order', async () => {
    await expect(servers.mysql.query(APPEND_TO_FEED)).rejects.toMatchObject(NO_DEFAULT);
  });

  it('passes the audit after all of that', async () => {
    expect(await read('audit')).toMatchObject({ differences: [], nextCursor: null });
  });

  it('has each view once in MySQL after a clean stop', async () => {
    await shop.instance.terminate();

    const totals = await servers.mysql.query(
      `SELECT total FROM breakwater_counter_totals WHERE name = 'all:views'`,
    );
    expect(totals).toEqual([{ total: story.views }]);
  });
});
