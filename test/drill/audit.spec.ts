import { audit, auditAnswers } from '../../scripts/sale/audit.js';

const asked = (key, userId, facts = {}) => ({
  key,
  userId,
  quantity: 1,
  sentAt: 10,
  placements: [],
  statuses: [],
  refusals: [],
  ...facts,
});
const placed = (id, ...ends) => ({
  placements: [{ id, at: 20 }],
  statuses: [{ status: 'held', at: 20 }, ...ends.map((status) => ({ status, at: 30 }))],
});
const refused = (code, sentAt = 40) => ({ refusals: [{ code, sentAt, answeredAt: sentAt + 5 }] });
const row = (id, key, userId, status) => ({ id, key, userId, quantity: 1, status, isDue: false });

/** Two units: one paid for, one cancelled and then held by someone else, and one buyer too late. */
function soundSale(): { told: any; stored: any } {
  return {
    told: {
      productId: 7,
      stock: 2,
      perUserLimit: 1,
      restocks: [],
      views: { sent: 12, acknowledged: 10 },
      reservations: { sent: new Set([1, 2, 3]), accepted: new Set([1, 2]) },
      orders: [
        asked('paid', 1, placed('1', 'confirmed')),
        asked('cancelled', 2, placed('2', 'cancelled')),
        asked('held', 3, placed('3')),
        asked('late', 4, refused('sold_out')),
      ],
    },
    stored: {
      stock: { total: 2, available: 0, held: 1, sold: 1 },
      orders: [
        row('1', 'paid', 1, 'confirmed'),
        row('2', 'cancelled', 2, 'cancelled'),
        row('3', 'held', 3, 'held'),
      ],
      reservations: [1, 2],
      views: 11,
    },
  };
}

type Change = (told: any, stored: any) => unknown;

function findingsAfter(change: Change) {
  const { told, stored } = soundSale();
  change(told, stored);
  return audit(told, stored).map(({ kind, detail }) => `${kind}: ${detail}`);
}

const expire = (stored, isDue) => {
  Object.assign(stored.orders[2], { status: 'expired', isDue });
  Object.assign(stored.stock, { available: 1, held: 0 });
};

it.each<[string, Change]>([
  ['a sound sale', () => {}],
  ['the fewest views that may count', (_, stored) => (stored.views = 10)],
  ['the most views that may count', (_, stored) => (stored.views = 12)],
  ['a reservation whose answer never came', (_, stored) => stored.reservations.push(3)],
  ['a hold that ran out unseen', (_, stored) => expire(stored, true)],
  ['a replay', (told) => told.orders[0].placements.push({ id: '1', at: 50 })],
  [
    'a double click of which one was refused, and the other then got returned stock',
    (told) => Object.assign(told.orders[2], refused('sold_out', 12)),
  ],
])('finds nothing wrong with %s', (_, change) => {
  expect(findingsAfter(change)).toEqual([]);
});

it.each<[string, RegExp, Change]>([
  ['a lost order', /^lost.*order 2 was answered 201/, (_, s) => s.orders.splice(1, 1)],
  ['a lost payment', /^altered.*confirmed, and is held/, (_, s) => (s.orders[0].status = 'held')],
  ['a lost cancellation', /^altered.*cancelled, and is/, (_, s) => (s.orders[1].status = 'held')],
  ['a lost reservation', /^lost.*user 2's reservation/, (_, s) => s.reservations.pop()],
  ['a lost view', /^lost.*10 views acknowledged, 9/, (_, s) => (s.views = 9)],
  ['a lost restock', /^lost.*total is 2, not 3/, (t) => t.restocks.push({ delta: 1, at: 90 })],
  [
    'an order stored twice',
    /^duplicate.*orders 2 and 9/,
    (_, s) => s.orders.push(row('9', 'cancelled', 2, 'cancelled')),
  ],
  [
    'a replay that gave another order',
    /^duplicate.*orders 1 and 9/,
    (t) => t.orders[0].placements.push({ id: '9', at: 50 }),
  ],
  ['a reservation stored twice', /^duplicate.*user 1 has 2/, (_, s) => s.reservations.push(1)],
  ['a view counted twice', /^duplicate.*12 views sent, 13/, (_, s) => (s.views = 13)],
  [
    'a restock made twice',
    /^duplicate.*total is 3, not 2/,
    (_, s) => Object.assign(s.stock, { total: 3, available: 1 }),
  ],
  [
    'more units ordered than there were',
    /^oversold.*3 units of 2/,
    (t, s) => {
      t.orders.push(asked('extra', 5, placed('9')));
      s.orders.push(row('9', 'extra', 5, 'held'));
    },
  ],
  [
    'a buyer past the limit',
    /^oversold.*user 1 has 2/,
    (t, s) => (t.orders[2].userId = s.orders[2].userId = 1),
  ],
  [
    'an order that was refused',
    /^phantom.*order 9 exists, but was refused/,
    (_, s) => s.orders.push(row('9', 'late', 4, 'cancelled')),
  ],
  [
    'an order that nobody sent',
    /^phantom.*nobody asked for order 9/,
    (_, s) => s.orders.push(row('9', 'other', 4, 'cancelled')),
  ],
  ['a reservation that nobody sent', /^phantom.*user 8/, (_, s) => s.reservations.push(8)],
  ["an order in another's name", /^altered.*another user/, (_, s) => (s.orders[1].userId = 8)],
  [
    'a payment that nobody made',
    /^altered.*held, and is confirmed/,
    (_, s) => (s.orders[2].status = 'confirmed'),
  ],
  [
    'a hold that ended twice',
    /^altered.*confirmed and cancelled/,
    (t) => t.orders[0].statuses.push({ status: 'cancelled', at: 90 }),
  ],
  ['a hold that ended early', /^altered.*before its time/, (_, s) => expire(s, false)],
  ['stock that does not add up', /^unbalanced.*2 is not 1/, (_, s) => (s.stock.available = 1)],
  [
    'stock that its orders do not explain',
    /^unbalanced.*held orders have 1 units, and the stock says 0/,
    (_, s) => Object.assign(s.stock, { available: 1, held: 0 }),
  ],
  [
    'a sell-out before anyone had ordered',
    /^false refusal.*sold_out for 1, with room for at least 2/,
    (t) => Object.assign(t.orders[3], refused('sold_out', 0)),
  ],
  [
    'a sell-out after stock had come back',
    /^false refusal.*sold_out for 1, with room for at least 1/,
    (t) => (t.orders[2].sentAt = 90),
  ],
  [
    'a limit that was not reached',
    /^false refusal.*limit_reached/,
    (t) => Object.assign(t.orders[3], refused('limit_reached')),
  ],
  [
    'a refusal in place of a replay',
    /^false refusal.*already had its order/,
    (t) => Object.assign(t.orders[0], refused('sold_out')),
  ],
])('catches %s', (_, finding, change) => {
  expect(findingsAfter(change)).toContainEqual(expect.stringMatching(finding));
});

it('names the answers that cannot be true, and the requests that were given up', () => {
  const answer = { route: 'GET /v1/me', productId: 7, instance: 0, sentAt: 0, answeredAt: 4 };
  const answers: any[] = [
    { ...answer, status: 200, isWrong: false },
    { ...answer, status: 401, code: 'unauthorized', isWrong: true },
    { ...answer, status: 503, isWrong: false, gaveUp: true },
  ];
  expect(auditAnswers(answers).map(({ kind, detail }) => `${kind}: ${detail}`)).toEqual([
    'wrong answer: GET /v1/me on instance 1: 401 unauthorized in 4 ms',
    'never settled: GET /v1/me on instance 1: 503 in 4 ms',
  ]);
});
