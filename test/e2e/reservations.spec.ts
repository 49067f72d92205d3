import { createProduct, createShoppers, mapConcurrent, until, useFleet } from '../support/index.js';
import {
  bufferStatus,
  createReservable,
  reserve,
  reservedBy,
  sortedIds,
  statusOf,
  windowFrom,
} from '../write-buffer/shop.js';

// At the real limits, a Redis that a busy machine holds up rightly sends writes straight to MySQL.
// write-buffer/failover.spec.ts and server-faults.spec.ts test that. Here every write is buffered.
const fleet = useFleet({
  sharedMysql: true,
  timeLimits: { replicaWaitMs: 3_000, redisCommandMs: 4_000 },
});
const WAIT = { prefer: 'wait=10' };

beforeAll(async () => {
  for (const one of fleet.instances) await until(async () => (await bufferStatus(one)) === 'up');
});

const newShopper = async () => (await createShoppers(fleet.a.api, 1))[0];
const untilStatus = (product, shopper, status) =>
  until(async () => (await statusOf(fleet.b, product, shopper)) === status);

async function allItems(path, options) {
  const items: any[] = [];
  for (let cursor = ''; ;) {
    const { status, body } = await fleet.b.api.get(`${path}?limit=2${cursor}`, options);
    expect(status).toBe(200);
    items.push(...body.items);
    if (body.nextCursor === null) return items;
    cursor = `&cursor=${body.nextCursor}`;
  }
}

/** Has MySQL refuse the product's reservations, until the result is called. */
async function refuse(product) {
  const name = `refuse_${product.id}`;
  await fleet.mysql.query(
    `ALTER TABLE reservations ADD CONSTRAINT ${name} CHECK (product_id <> ${product.id})`,
  );
  return () => fleet.mysql.query(`ALTER TABLE reservations DROP CONSTRAINT ${name}`);
}

/** Keeps the drain from committing, until the result is called. Reads carry on. */
async function holdDrain(product, shopper) {
  const connection = await fleet.mysql.connect();
  await connection.query('BEGIN; INSERT INTO reservations (product_id, user_id) VALUES (?, ?)', [
    product.id,
    shopper.id,
  ]);
  return () => connection.end();
}

describe('reserving', () => {
  it('answers 202, then pending, then confirmed on every instance', async () => {
    const [product, shopper] = [await createReservable(fleet.a), await newShopper()];
    expect(await statusOf(fleet.b, product, shopper)).toBe(404);
    const release = await holdDrain(product, shopper);

    expect(await reserve(fleet.a, product, shopper)).toMatchObject({
      status: 202,
      headers: { location: `/v1/products/${product.id}/reservations/me` },
      body: { productId: product.id, status: 'pending' },
    });
    expect(await statusOf(fleet.b, product, shopper)).toBe('pending');
    await release();
    await untilStatus(product, shopper, 'confirmed');

    await reserve(fleet.b, product, shopper);
    expect(await statusOf(fleet.a, product, shopper)).toBe('confirmed');
    await fleet.a.api.admin.delete(`/v1/admin/products/${product.id}`);
    expect(await statusOf(fleet.a, product, shopper)).toBe('confirmed');
  });

  it('waits for the drain when asked, and answers 202 if the wait runs out', async () => {
    const product = await createReservable(fleet.a);
    const [first, second] = await createShoppers(fleet.a.api, 2);
    expect(await reserve(fleet.a, product, first, { prefer: 'wait=60' })).toMatchObject({
      status: 201,
      headers: { 'preference-applied': 'wait=10' },
      body: { productId: product.id, status: 'confirmed' },
    });
    expect(await reservedBy(fleet.mysql, product)).toEqual([first.id]);

    const release = await holdDrain(product, second);
    expect((await reserve(fleet.a, product, second, { prefer: 'wait=1' })).status).toBe(202);
    await release();
  });

  it.each([
    ['has no window', { reservationWindow: undefined }, 409, 'reservation_not_open'],
    ['opens later', { reservationWindow: windowFrom(1, 2) }, 409, 'reservation_not_open'],
    ['has closed', { reservationWindow: windowFrom(-2, -1) }, 409, 'reservation_closed'],
    ['is paused', { status: 'paused' }, 409, 'reservation_not_open'],
    ['is a draft', { status: 'draft' }, 404, 'not_found'],
  ])('refuses a product that %s', async (_, overrides, status, code) => {
    const [product, shopper] = [await createReservable(fleet.a, overrides), await newShopper()];
    expect(await reserve(fleet.b, product, shopper)).toMatchObject({ status, body: { code } });
    expect(await statusOf(fleet.b, product, shopper)).toBe(404);
  });

  it('lets a pending reservation count for an order', async () => {
    const product = await createReservable(fleet.a, { requiresReservation: true });
    const shopper = await newShopper();
    const body = { productId: product.id, quantity: 1 };
    const order = () => fleet.b.api.post('/v1/orders', { token: shopper.token, key: 'k', body });
    expect((await order()).body.code).toBe('reservation_required');

    const release = await holdDrain(product, shopper);
    await reserve(fleet.a, product, shopper);
    expect((await order()).status).toBe(201);
    await release();
  });

  it('names what is wrong with a request', async () => {
    const [product, { token }] = [await createReservable(fleet.a), await newShopper()];
    const path = `/v1/products/${product.id}/reservations`;
    const answers = await Promise.all([
      fleet.a.api.post(path, { token, body: { quantity: 2 } }),
      fleet.a.api.post('/v1/products/1e3/reservations', { token }),
      fleet.a.api.get('/v1/me/reservations?cursor=7', { token }),
    ]);
    expect(answers.map(({ body }) => body.errors[0].field)).toEqual(['quantity', 'id', 'cursor']);
    expect((await fleet.a.api.post(path)).status).toBe(401);
    expect(await statusOf(fleet.a, product, { token })).toBe(404);
  });

  it('stores 10,000 reservations, some repeated, once each, in at most one INSERT per 50', async () => {
    const shoppers = await createShoppers(fleet.a.api, 2_000);
    const products = await mapConcurrent([1, 2, 3, 4, 5], 5, () => createReservable(fleet.a));
    const wanted = products.flatMap((product) => shoppers.map((shopper) => ({ product, shopper })));
    const insertsBefore = await fleet.mysql.status('Com_insert');

    const statuses: number[] = [];
    await mapConcurrent(wanted, 128, async ({ product, shopper }, index) => {
      const [own, other] = index % 2 ? fleet.instances : fleet.instances.toReversed();
      const senders = index % 10 === 0 ? [own, other] : [own];
      const answers = await Promise.all(senders.map((one) => reserve(one, product, shopper)));
      statuses.push(...answers.map(({ status }) => status));
      // These look-ups race the drain.
      if (index % 20 === 0) expect(await statusOf(other, product, shopper)).toMatch(/pen|conf/);
    });
    expect(statuses.filter((status) => status !== 202)).toEqual([]);

    for (const product of products) {
      await until(async () => (await reservedBy(fleet.mysql, product)).length >= shoppers.length);
      expect(await reservedBy(fleet.mysql, product)).toEqual(sortedIds(shoppers));
    }
    const inserts = (await fleet.mysql.status('Com_insert')) - insertsBefore;
    expect(inserts).toBeLessThanOrEqual(200);
  }, 120_000);
});

describe('lists', () => {
  it("pages a user's confirmed, failed and pending reservations, each once", async () => {
    const shopper = await newShopper();
    const products = await mapConcurrent(Array(7), 1, () => createReservable(fleet.a));
    const allow = await refuse(products[1]);
    for (const product of products.slice(0, 3)) await reserve(fleet.a, product, shopper);
    await reserve(fleet.a, products[3], shopper, WAIT);
    await allow();

    const release = await holdDrain(products[4], shopper);
    for (const index of [4, 5, 0, 6]) await reserve(fleet.a, products[index], shopper);
    const [ok, failed, pending] = ['confirmed', 'failed', 'pending'];
    const expected = [ok, failed, ok, ok, pending, pending, pending]
      .map((status, index) => ({ productId: products[index].id, userId: shopper.id, status }))
      .reverse();
    const before = await allItems('/v1/me/reservations', { token: shopper.token });
    expect(before).toMatchObject(expected);
    const asAdmin = await fleet.a.api.admin.get(`/v1/admin/users/${shopper.id}/reservations`);
    expect(asAdmin.body.items).toEqual(before);

    await release();
    await untilStatus(products[6], shopper, 'confirmed');
    const after = await allItems('/v1/me/reservations', { token: shopper.token });
    expect(after.map((item) => item.createdAt)).toEqual(before.map((item) => item.createdAt));
  });

  it("gives a product's reservations in pages and as CSV, in which a formula stays text", async () => {
    const product = await createReservable(fleet.a);
    const shoppers = await createShoppers(fleet.a.api, 3);
    await fleet.a.api.patch('/v1/me', { token: shoppers[0].token, body: { nickname: '=1+1' } });
    await Promise.all(shoppers.map((shopper) => reserve(fleet.a, product, shopper, WAIT)));
    const path = `/v1/admin/products/${product.id}/reservations`;

    const first = (await fleet.b.api.admin.get(`${path}?limit=2`)).body;
    const second = (await fleet.b.api.admin.get(`${path}?cursor=${first.nextCursor}`)).body;
    const listed = [...first.items, ...second.items].map(({ userId }) => ({ id: userId }));
    expect(sortedIds(listed)).toEqual(sortedIds(shoppers));

    const { headers, body } = await fleet.b.api.admin.get(`${path}.csv`);
    const [header, ...lines] = body.trim().split('\r\n');
    expect(headers['content-type']).toContain('text/csv');
    expect(header).toBe(
      'productId,userId,email,nickname,externalId,createdAt,wish,place,drawn,state,orderId',
    );
    expect(lines).toHaveLength(3);
    expect(body).toContain(",'=1+1,");
  });

  it('reads only the rows of the page, however far down a list it lies', async () => {
    const product = await createReservable(fleet.a);
    const rows = Array.from({ length: 20_000 }, (_, index) => [product.id, index + 1]);
    const sql = 'INSERT INTO reservations (product_id, user_id) VALUES ?';
    const { insertId } = await fleet.mysql.query(sql, [rows]);
    await fleet.mysql.query('ANALYZE TABLE reservations');
    const before = await fleet.mysql.status('Handler_read_prev');

    const path = `/v1/admin/products/${product.id}/reservations?cursor=${insertId + 18_000}`;
    expect((await fleet.a.api.admin.get(path)).body.items[0].userId).toBe(18_000);
    expect((await fleet.mysql.status('Handler_read_prev')) - before).toBeLessThan(100);
  });

  it('answers 404 for the lists of what does not exist, and an empty page otherwise', async () => {
    const { admin } = fleet.a.api;
    for (const path of [
      'products/999999/reservations',
      'products/999999/reservations.csv',
      'users/999999/reservations',
    ]) {
      expect((await admin.get(`/v1/admin/${path}`)).status).toBe(404);
    }
    const { id } = await createProduct(fleet.a.api);
    const { body } = await admin.get(`/v1/admin/products/${id}/reservations`);
    expect(body).toEqual({ items: [], nextCursor: null });
  });
});

describe('dead letters', () => {
  it('are listed, retried and discarded, and a repeat retries too', async () => {
    const { admin } = fleet.b.api;
    const product = await createReservable(fleet.a);
    const shoppers = await createShoppers(fleet.a.api, 2);
    const allow = await refuse(product);
    for (const answer of await Promise.all(
      shoppers.map((one) => reserve(fleet.a, product, one, WAIT)),
    )) {
      expect(answer).toMatchObject({ status: 409, body: { code: 'reservation_failed' } });
    }
    const letters = async () =>
      (await admin.get('/v1/admin/dead-letters')).body.items.filter(
        ({ item }) => item.productId === product.id,
      );
    const listed = await letters();
    const [retried, discarded] = shoppers.map((shopper) => {
      const { id, buffer } = listed.find(({ item }) => item.userId === shopper.id);
      expect(buffer).toBe('reservations');
      return `/v1/admin/dead-letters/${id}`;
    });

    expect((await admin.post(`${retried}/retry`)).body.code).toBe('retry_failed');
    await allow();
    expect((await admin.post(`${retried}/retry`)).body.status).toBe('stored');
    expect(await statusOf(fleet.a, product, shoppers[0])).toBe('confirmed');
    expect((await admin.delete(retried)).status).toBe(404);

    expect((await admin.delete(discarded)).status).toBe(204);
    expect((await admin.delete(discarded)).status).toBe(204);
    expect(await letters()).toEqual([]);
    expect(await statusOf(fleet.a, product, shoppers[1])).toBe('failed');
    expect((await reserve(fleet.a, product, shoppers[1], WAIT)).status).toBe(201);
  });
});
