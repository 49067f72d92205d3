import { createShoppers, until, useFleet } from '../support/index.js';

const fleet = useFleet({ sharedMysql: true, instances: 1, entry: 'test/aggregation/home-app.js' });

let shopper;
let page;

beforeAll(async () => {
  [shopper] = await createShoppers(fleet.a.api, 1);
  // On a busy machine, a cold part can miss its 150 ms too.
  page = await until(async () => {
    const answer = await fleet.a.api.get('/v1/me/home', { token: shopper.token });
    return answer.body.degraded.length <= 1 && answer;
  });
});

it("holds its own parts and those of a shop's added module", () => {
  expect(page.body).toMatchObject({
    profile: { id: shopper.id, nickname: 'Shopper 1' },
    points: { balance: 0 },
    coupons: [],
  });
  const timed = page.headers['server-timing'].match(/\w+(?=;dur=[\d.]+)/g);
  expect(timed.sort()).toEqual(['coupons', 'one', 'points', 'profile', 'stuck', 'three', 'two']);
});

it('runs three parts of 100 ms side by side', () => {
  expect(page.body).toMatchObject({ one: 3, two: 3, three: 3 });
});

it('gives up on a part that hangs at its timeout, and names it in degraded', () => {
  expect(page).toMatchObject({ status: 200, body: { stuck: null, degraded: ['stuck'] } });
  expect(page.headers['server-timing']).toMatch(/stuck;dur=[\d.]+;desc="timeout"/);
});
