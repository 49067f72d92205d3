// What happens in the shop that a fixture records. When a release stores something new, add it
// here and ask about it in questions.js. Keep the names, since the tests use them on every fixture.
import assert from 'node:assert/strict';
import { APP_USER } from '../servers/mysql.js';
import { until } from '../harness/index.js';

const PASSWORD = 'a long enough password';
const ALWAYS = { opensAt: '2020-01-01T00:00:00Z', closesAt: '2999-01-01T00:00:00Z' };
const VIEWS_PER_STAGE = 5;

/** Sends requests that must succeed, and keeps those with an idempotency key to be sent again. */
class Shop {
  keyedRequests = [];

  constructor(api) {
    this.api = api;
  }

  async send(method, path, { token, key, body } = {}) {
    const caller = path.startsWith('/v1/admin/') ? this.api.admin : this.api;
    const answer = await caller[method](path, { key, body, ...(token && { token }) });
    assert(
      answer.status < 300,
      `${path} answered ${answer.status}: ${JSON.stringify(answer.body)}`,
    );
    if (key) this.keyedRequests.push({ path, token, key, body, id: answer.body.id });
    return answer.body;
  }

  admin(path, body, key) {
    return this.send('post', `/v1/admin/${path}`, { body, key });
  }
}

/** Returns the story: the ids, tokens and requests that the tests need. */
export async function runShop({ instance, mysql }) {
  const shop = new Shop(instance.api);
  const { users, signIn } = await addUsers(shop, mysql);
  const products = await addProducts(shop);
  const coupons = await addRewards(shop, users);
  const { orders, feedCursor } = await addOrders(shop, mysql, users, products);

  await shop.send('delete', `/v1/admin/products/${products.deleted}`);
  await shop.send('delete', '/v1/sessions/current', users.signedOut);
  await shop.admin(`users/${users.erased.id}/erase`);
  await reserve(shop, products, users.ada, { prefer: 'wait=5' });
  await view(shop, products, 'checkpointed');
  // A clean stop writes the views to MySQL.
  await instance.terminate();
  await instance.start();
  return {
    users,
    signIn,
    products,
    coupons,
    orders,
    feedCursor,
    keyedRequests: shop.keyedRequests,
    reservedBy: ['ada', 'bo', 'cy'].map((name) => users[name].id),
    views: 3 * VIEWS_PER_STAGE,
  };
}

/** Kills the instance while reservations are only in Redis, and views only in its counter log. */
export async function crashWithPendingWrites({ instance, mysql, redisLink }, { users, products }) {
  const shop = new Shop(instance.api);
  const blocker = await mysql.connect();
  await blocker.query('LOCK TABLES reservations READ, breakwater_counter_totals READ');
  for (const user of [users.bo, users.cy]) await reserve(shop, products, user);
  await view(shop, products, 'flushed');
  const stats = () => shop.send('get', `/v1/products/${products.lantern}/stats`);
  await until(async () => (await stats()).views === 2 * VIEWS_PER_STAGE);
  await redisLink.cut();
  await view(shop, products, 'logged');
  await instance.kill();

  // Its blocked statements would otherwise run once the tables are unlocked.
  const sessions = () =>
    mysql.query('SELECT id AS id FROM information_schema.processlist WHERE user = ?', [APP_USER]);
  for (const { id } of await sessions()) await mysql.query('KILL ?', [id]).catch(() => {});
  await until(async () => (await sessions()).length === 0);
  await blocker.end();
  assert.equal((await mysql.query('SELECT 1 FROM reservations')).length, 1);
}

async function addUsers(shop, mysql) {
  const signIn = { email: 'Ada@example.com', password: PASSWORD };
  const ada = await shop.send('post', '/v1/users', { body: { ...signIn, nickname: 'Ada 灯 🏮' } });
  const names = ['bo', 'cy', 'signedOut', 'erased'];
  const imported = await shop.admin('users', {
    users: names.map((name) => ({
      email: `${name}@example.com`,
      nickname: name,
      externalId: name,
    })),
  });
  const userIds = [ada, ...imported.items].map(({ id }) => id);
  const { items } = await shop.admin('sessions', { userIds });
  await postponeExpiry(mysql, 'sessions');
  const sessions = items.map(({ userId, token }) => ({ id: userId, token }));
  return {
    signIn,
    users: Object.fromEntries(['ada', ...names].map((name, n) => [name, sessions[n]])),
  };
}

async function addProducts(shop) {
  const add = async (name, fields) =>
    (await shop.admin('products', { name, priceCents: 4_900, stock: 100, ...fields })).id;
  const products = {
    lantern: await add('Storm lantern', { description: 'Brass, "12 cm"\nand a wick' }),
    deleted: await add('Last season'),
    limited: await add('Signed print', { perUserLimit: 2, priceCents: 999 }),
    brief: await add('Short hold', { holdSeconds: 1 }),
    ticket: await add('Ticket', {
      reservationWindow: ALWAYS,
      saleWindow: ALWAYS,
      requiresReservation: true,
    }),
    draft: await add('Draft', { status: 'draft', stock: 0 }),
  };
  const adjustments = `products/${products.lantern}/stock-adjustments`;
  await shop.admin(adjustments, { delta: 20, reason: 'Delivery' }, 'delivery');
  await shop.admin(adjustments, { delta: -3, reason: 'Broken' }, 'broken');
  await shop.send('patch', `/v1/admin/products/${products.draft}`, { body: { priceCents: 100 } });
  return products;
}

async function addRewards(shop, { ada }) {
  await shop.admin(`users/${ada.id}/points`, { delta: 500, reason: 'Welcome' }, 'welcome');
  await shop.admin(`users/${ada.id}/points`, { delta: -120, reason: 'Gift wrap' }, 'gift-wrap');
  const grant = async (code) => {
    const coupon = { code, discountCents: 500, expiresAt: ALWAYS.closesAt };
    return (await shop.admin(`users/${ada.id}/coupons`, coupon, code)).id;
  };
  const coupons = { usable: await grant('USABLE'), redeemed: await grant('REDEEMED') };
  await shop.admin(`users/${ada.id}/coupons/${coupons.redeemed}/redeem`, { reference: 'Till 3' });
  return coupons;
}

async function addOrders(shop, mysql, { ada, bo, cy, erased }, products) {
  const orders = {};
  const place = async (name, { token }, quantity = 1, productId = products.lantern) => {
    const body = { productId, quantity };
    orders[name] = (await shop.send('post', '/v1/orders', { token, key: name, body })).id;
  };
  const amend = (name, action, body) => shop.admin(`orders/${orders[name]}/${action}`, body);
  const buy = async (name, buyer, payment, ...line) => {
    await place(name, buyer, ...line);
    await amend(name, 'confirm', payment);
  };

  // Sent together, so that they share a batch of the feed.
  await Promise.all(
    ['held', 'heldToCancel', 'heldToExpire', 'extended'].map((name) => place(name, bo, 3)),
  );
  await place('expired', cy, 2, products.brief);
  await buy('confirmed', ada, { paymentRef: 'pay-1', metadata: { to: 'Zoë, 灯 St', floor: 2 } }, 3);
  await buy('restocked', ada, { paymentRef: 'pay-2' }, 2);
  await amend('restocked', 'cancel', { reason: 'Returned', restock: true });

  // The cursor is inside a batch. Later batches have no positions, since nobody reads the feed again.
  await shop.send('get', '/v1/admin/order-changes?limit=100');
  const [shared] = await mysql.query(
    'SELECT first_position FROM order_change_batches WHERE size > 1',
  );
  assert(shared, 'No two orders shared a batch. Record again.');

  await amend('extended', 'extend', { seconds: 3_600 });
  await buy('writtenOff', bo, { paymentRef: 'pay-3' }, 2);
  await amend('writtenOff', 'cancel', { reason: 'Lost in the post', restock: false });
  await buy('paidTogether1', ada, { paymentRef: 'one-buyer' });
  await buy('paidTogether2', ada, { paymentRef: 'one-buyer' }, 2, products.limited);
  await buy('paidAcross1', bo, { paymentRef: 'two-buyers' });
  await buy('paidAcross2', cy, { paymentRef: 'two-buyers' });
  await buy('ofDeletedProduct', cy, {}, 1, products.deleted);
  await buy('ofErasedUser', erased, { paymentRef: 'pay-4', metadata: { to: 'Nowhere' } });
  await place('cancelledByShop', cy);
  await amend('cancelledByShop', 'cancel', { reason: 'Fraud', restock: true });
  await place('cancelledByBuyer', cy);
  await shop.send('post', `/v1/orders/${orders.cancelledByBuyer}/cancel`, { token: cy.token });

  const isExpired = `SELECT 1 FROM orders WHERE id = ? AND status = 'expired'`;
  await until(async () => (await mysql.query(isExpired, [orders.expired])).length > 0);
  await postponeExpiry(mysql, 'orders', `status = 'held'`);
  return { orders, feedCursor: String(shared.first_position) };
}

/**
 * The only change to the data that the release does not make itself. Its API allows no session or
 * hold of more than 30 days, after which the fixture would be of no use.
 */
function postponeExpiry(mysql, table, condition = 'TRUE') {
  return mysql.query(
    `UPDATE ${table} SET expires_at = expires_at + INTERVAL 500 YEAR WHERE ${condition}`,
  );
}

async function reserve({ api }, { ticket }, { token }, headers) {
  const { status } = await api.post(`/v1/products/${ticket}/reservations`, { token, headers });
  assert.equal(status, headers ? 201 : 202);
}

async function view(shop, { lantern }, stage) {
  for (let count = 0; count < VIEWS_PER_STAGE; count++) {
    await shop.send('post', `/v1/products/${lantern}/views`, {
      body: { visitorId: `${stage}-${count % 2}` },
    });
  }
}
