import { randomUUID } from 'node:crypto';
import { EXTENDED_APP, inOrderAtLockOf, outcome } from '../auth/accounts.js';
import { scrape } from '../ops/exposition.js';
import { numbers, rowsReadBy } from '../orders/support.js';
import { createShoppers, until, useFleet } from '../support/index.js';

const fleet = useFleet({ sharedMysql: true, entry: EXTENDED_APP });

let user: { id: number; token: string };
beforeEach(async () => {
  [user] = await createShoppers(fleet.a.api, 1);
});

const post = (path, body?, { key = randomUUID(), via = 0, id = user.id } = {}) =>
  fleet.instances[via % 2].api.admin.post(`/v1/admin/users/${id}/${path}`, { body, key });
const addPoints = (delta, options?) => post('points', { delta, reason: 'Goodwill' }, options);
const terms = { code: 'WAVE10', discountCents: 1000, expiresAt: '2099-01-01T02:00:00+02:00' };
const grant = async (fields = {}) => (await post('coupons', { ...terms, ...fields })).body;
const own = async (path) => (await fleet.b.api.get(`/v1/me/${path}`, { token: user.token })).body;
const times = (count, send) => Promise.all(Array.from({ length: count }, (_, via) => send(via)));

/** The page from the other instance, once no part is slow from being cold. */
const home = () =>
  until(async () => {
    const page = await own('home');
    return page.degraded.length === 0 && page;
  });

describe('points', () => {
  it('show at once on the other instance, with their ledger newest first', async () => {
    expect(await home()).toEqual({
      profile: { id: user.id, nickname: 'Shopper 1' },
      points: { balance: 0 },
      coupons: [],
      degraded: [],
    });
    await addPoints(100);
    expect((await addPoints(-30)).body).toMatchObject({ userId: user.id, delta: -30, balance: 70 });
    expect((await home()).points).toEqual({ balance: 70 });

    const first = await own('points?limit=1');
    expect(first).toMatchObject({ balance: 70, items: [{ delta: -30, reason: 'Goodwill' }] });
    const path = `/v1/admin/users/${user.id}/points?cursor=${first.nextCursor}`;
    const { body: rest } = await fleet.a.api.admin.get(path);
    expect(rest).toMatchObject({ items: [{ delta: 100 }], nextCursor: null });
  });

  it('are added once for a key that is sent many times at once', async () => {
    const answers = await times(10, (via) => addPoints(5, { key: 'once', via }));
    expect(answers.map(outcome)).toEqual(Array(10).fill('201'));
    expect(answers.filter(({ headers }) => !headers['idempotent-replayed'])).toHaveLength(1);
    expect(outcome(await addPoints(6, { key: 'once' }))).toBe('422 idempotency_key_reused');
    expect(await own('points')).toMatchObject({ balance: 5, items: [{ delta: 5 }] });
  });

  it("are added by the list in another module's transaction, or not at all", async () => {
    const [other] = await createShoppers(fleet.a.api, 1);
    const changes = [
      { userId: other.id, delta: 7, reason: 'Order' },
      ...[3, 0, -5].map((delta) => ({ userId: user.id, delta, reason: 'Order' })),
    ];
    const add = (body) => fleet.a.api.admin.post('/v1/admin/added/points', { body });
    expect((await add({ changes, thenFail: true })).status).toBe(400);
    expect(await own('points')).toMatchObject({ balance: 0, items: [] });
    await add({ changes });
    expect(await own('points')).toMatchObject({
      balance: -2,
      items: [{ delta: -5 }, { delta: 3 }],
    });
    expect((await fleet.b.api.get('/v1/me/points', { token: other.token })).body.balance).toBe(7);
  });

  it('are listed from a deep cursor without reading the newer entries', async () => {
    const { insertId } = await fleet.mysql.query(
      `INSERT INTO point_entries (user_id, delta, reason, created_at)
       SELECT IF(n <= 12000, ?, 0), n, '', NOW() FROM ${numbers(30_000)} AS numbers ORDER BY n`,
      [user.id],
    );
    await fleet.mysql.query('ANALYZE TABLE point_entries');
    const rowsRead = await rowsReadBy(fleet.mysql, async () => {
      for (const depth of [3_000, 6_000, 30_000]) {
        const { items } = await own(`points?limit=2&cursor=${Number(insertId) + depth}`);
        const newest = Math.min(depth, 12_000);
        expect(items.map(({ delta }) => delta)).toEqual([newest, newest - 1]);
      }
    });
    expect(rowsRead).toBeLessThan(3_000);
  });

  it('cannot be spent twice', async () => {
    await addPoints(30);
    const answers = await times(10, (via) => addPoints(-10, { via }));
    expect(answers.map(outcome).sort()).toEqual([
      ...Array(3).fill('201'),
      ...Array(7).fill('409 insufficient_points'),
    ]);
    const { balance, items } = await own('points');
    expect([balance, items.length]).toEqual([0, 4]);
  });
});

describe('a coupon', () => {
  it('is on the home page from when it is granted until it is redeemed', async () => {
    await home();
    const { id } = await grant();
    expect((await home()).coupons).toEqual([
      { id, code: 'WAVE10', discountCents: 1000, expiresAt: '2099-01-01T00:00:00.000Z' },
    ]);
    expect(outcome(await post(`coupons/${id}/redeem`))).toBe('200');
    expect((await home()).coupons).toEqual([]);
    expect(outcome(await post(`coupons/${id}/redeem`))).toBe('409 coupon_redeemed');
    expect((await own('coupons')).items).toMatchObject([{ id, status: 'redeemed' }]);
  });

  it('is granted once for a repeated key', async () => {
    const [first, again] = await times(2, (via) => post('coupons', terms, { key: 'once', via }));
    expect(again.body).toEqual(first.body);
    expect((await own('coupons')).items).toEqual([first.body]);
  });

  it('is redeemed by the first of two who race, who alone may repeat it', async () => {
    const { id } = await grant();
    const redeem = (via) => post(`coupons/${id}/redeem`, { reference: `order ${via}` }, { via });
    const racers = [() => redeem(0), () => redeem(1)];
    const answers = await inOrderAtLockOf(fleet.mysql, ['coupons', id], racers);
    expect(answers.map(outcome)).toEqual(['200', '409 coupon_redeemed']);
    expect((await times(2, redeem)).map(outcome)).toEqual(['200', '409 coupon_redeemed']);
  });

  it('leaves the home page when it expires, though the list is cached', async () => {
    const loads = async () =>
      (await scrape(fleet.b)).sum('breakwater_cache_loads_total', { cache: 'coupons' })!;
    const expiresAt = new Date(Date.now() + 2_500);
    // Neither through the API nor in the binlog, either of which would evict the list that is read next.
    const connection = await fleet.mysql.connect();
    await connection.query('SET sql_log_bin = 0');
    const [{ insertId: id }] = await connection.query(
      `INSERT INTO coupons (user_id, code, discount_cents, expires_at) VALUES (?, 'BRIEF', 1, ?)`,
      [user.id, expiresAt],
    );
    await connection.end();
    expect((await home()).coupons).toMatchObject([{ id, expiresAt: expiresAt.toISOString() }]);
    const loadsWhileListed = await loads();
    expect(loadsWhileListed).toBeGreaterThan(0);

    await until(() => Date.now() > expiresAt.getTime());
    expect((await home()).coupons).toEqual([]);
    expect(await loads()).toBe(loadsWhileListed);
    expect(outcome(await post(`coupons/${id}/redeem`))).toBe('409 coupon_expired');
  });

  it('takes a null reference as none, and is then not redeemed again', async () => {
    const { id } = await grant();
    const redeem = () => post(`coupons/${id}/redeem`, { reference: null });
    expect(outcome(await redeem())).toBe('200');
    expect(outcome(await redeem())).toBe('409 coupon_redeemed');
  });

  it('cannot be redeemed for another user', async () => {
    const [{ id }, [other]] = [await grant(), await createShoppers(fleet.a.api, 1)];
    expect(outcome(await post(`coupons/${id}/redeem`, {}, { id: other.id }))).toBe('404 not_found');
  });
});

it.each([
  ['points', 'delta', { delta: 0, reason: 'None' }],
  ['points', 'delta', { delta: 1.5, reason: 'Half' }],
  ['points', 'reason', { delta: 1 }],
  ['coupons', 'discountCents', { ...terms, discountCents: -1 }],
  ['coupons', 'expiresAt', { ...terms, expiresAt: '2099-01-01T00:00:00' }],
])('refuses %s with a bad %s by name, and stores nothing', async (path, field, body) => {
  expect((await post(path, body)).body).toMatchObject({ status: 400, errors: [{ field }] });
  expect((await own(path)).items).toEqual([]);
});

it('gives nothing to a user who does not exist', async () => {
  expect(outcome(await addPoints(1, { id: 1e9 }))).toBe('404 not_found');
  expect(outcome(await post('coupons', terms, { id: 1e9 }))).toBe('404 not_found');
});
