import { audit, auditAnswers } from '../../scripts/sale/audit.js';
import { describeAll, EXTRA, LARGE, line, refusal, SaleFixture, SMALL } from './sale-fixture.js';

const withCoupon = (couponId) => ({ couponId, discountCents: 100 });

/** The capacity of 6 is taken, and so is the extra product. A unit of each size is left. */
function soundSale() {
  const sale = new SaleFixture();
  sale.grant(1, 1, '1');
  sale.grant(2, 2, null);
  sale.place('paid', 1, [line(SMALL, 3)], 'confirmed', withCoupon(1));
  sale.place('cancelled', 2, [line(LARGE)], 'cancelled', withCoupon(2));
  sale.place('held', 3, [line(LARGE, 2)], 'held');
  sale.place('basket', 4, [line(EXTRA, 2), line(LARGE)], 'confirmed');
  return sale;
}

type Change = (sale: SaleFixture) => unknown;

function findingsAfter(change: Change) {
  const sale = soundSale();
  change(sale);
  return describeAll(audit(sale.told, sale.stored));
}

const expire =
  (isDue): Change =>
  (sale) => {
    sale.setStatus('held', 'expired');
    sale.row('held').isDue = isDue;
    sale.move(line(LARGE, 2), 'held', 'available');
  };

const inTurn =
  (...changes: Change[]): Change =>
  (sale) =>
    changes.forEach((change) => change(sale));

const refuse =
  (code, wanted, { userId = 5, sentAt = 40, couponId = null }: any = {}): Change =>
  (sale) =>
    sale.ask('late', userId, [wanted], {
      couponId,
      refusals: [refusal(code, wanted.productId, sentAt)],
    });

const replay =
  (facts = {}): Change =>
  (sale) => {
    const { placements } = sale.asked('paid');
    placements.push({ ...placements[0], at: 50, ...facts });
  };

const storeCopy =
  (key): Change =>
  (sale) =>
    sale.stored.orders.push({ ...sale.row('cancelled'), id: '9', key });

/** Of three units at 333, with 100 off. */
const refundUnits =
  (...amounts): Change =>
  (sale) => {
    for (const cents of amounts) sale.refund('paid', line(SMALL), cents);
    if (amounts.length >= 3) Object.assign(sale.stored.coupons[0], { isRedeemed: false });
  };

const refuseRefund =
  (quantity): Change =>
  (sale) =>
    sale.asked('paid').refunds.push({
      key: 'more',
      lines: [line(SMALL, quantity)],
      receipts: [],
      refusals: ['refund_too_large'],
    });

const afterRefund = (change: Change) => inTurn(refundUnits(299), change);
const firstRefund = (sale) => sale.row('paid').refunds[0];
const sayCancelled =
  (at): Change =>
  (sale) =>
    sale.asked('paid').statuses.push({ status: 'cancelled', at });

it.each<[string, Change]>([
  ['a sound sale', () => {}],
  ['the fewest views that may count', (s) => (s.stored.views = 10)],
  ['the most views that may count', (s) => (s.stored.views = 12)],
  ['a reservation whose answer never came', (s) => s.stored.reservations.push(3)],
  ['a hold that ran out unseen', expire(true)],
  ['a replay', replay()],
  [
    'a product that came twice in a basket',
    (s) => (s.asked('basket').lines = [line(EXTRA), line(LARGE), line(EXTRA)]),
  ],
  [
    'a double click of which one was refused, and the other then got returned stock',
    (s) => s.asked('basket').refusals.push(refusal('sold_out', LARGE, 12)),
  ],
  ['a refusal for lack of stock', refuse('sold_out', line(EXTRA))],
  ['a refusal for lack of capacity', refuse('sold_out', line(SMALL))],
  [
    'a refusal for a limit that another size had reached',
    refuse('limit_reached', line(LARGE), { userId: 1 }),
  ],
  [
    'a refusal of a coupon that is in an order',
    refuse('coupon_redeemed', line(EXTRA), { userId: 1, couponId: 1 }),
  ],
  [
    'a refusal of a unit that was written off',
    inTurn((s) => s.refund('basket', line(EXTRA), 500, false), refuse('sold_out', line(EXTRA))),
  ],
  ['refunds that add up to what was paid', inTurn(refundUnits(299, 300, 300), sayCancelled(90))],
  ['a refusal to refund more than is left', afterRefund(refuseRefund(3))],
])('finds nothing wrong with %s', (_, change) => {
  expect(findingsAfter(change)).toEqual([]);
});

function catches(cases: [string, RegExp, Change][]) {
  it.each(cases)('catches %s', (_, finding, change) => {
    expect(findingsAfter(change)).toContainEqual(expect.stringMatching(finding));
  });
}

describe('orders', () => {
  catches([
    ['a lost order', /^lost.*order 2 was answered 201/, (s) => s.stored.orders.splice(1, 1)],
    ['a lost payment', /^altered.*confirmed, and is held/, (s) => s.setStatus('paid', 'held')],
    ['a lost cancellation', /^altered.*cancelled, and is/, (s) => s.setStatus('cancelled', 'held')],
    ['an order stored twice', /^duplicate.*orders 2 and 9/, storeCopy('cancelled')],
    ['a replay that gave another order', /^duplicate.*orders 1 and 9/, replay({ id: '9' })],
    ['an order that nobody sent', /^phantom.*nobody asked for order 9/, storeCopy('other')],
    [
      'an order that was refused',
      /^phantom.*order 9 exists, but was refused/,
      inTurn(refuse('sold_out', line(EXTRA)), storeCopy('late')),
    ],
    [
      "an order in another's name",
      /^altered.*with another user$/,
      (s) => (s.row('paid').userId = 8),
    ],
    [
      'a payment that nobody made',
      /^altered.*held, and is confirmed/,
      (s) => s.setStatus('held', 'confirmed'),
    ],
    ['a hold that ended twice', /^altered.*confirmed and cancelled/, sayCancelled(90)],
    [
      'a hold that ended twice, though it was refunded later',
      /^altered.*confirmed and cancelled/,
      inTurn(refundUnits(299, 300, 300), sayCancelled(31)),
    ],
    ['a hold that ended early', /^altered.*before its time/, expire(false)],
    ['half a basket', /^altered.*order 4 is stored as/, (s) => s.row('basket').lines.pop()],
    ['a line with no order', /^phantom.*order 9 has a line/, (s) => s.stored.strayLines.push('9')],
    [
      'a line that missed a payment',
      /^altered.*has a line with/,
      (s) => (s.row('basket').lines[1].status = 'held'),
    ],
    ['a wrong total', /^altered.*for 999, not/, (s) => (s.row('paid').totalCents = 999)],
    ['a wrong discount', /^altered.* 0 off.*, not/, (s) => (s.row('paid').discountCents = 0)],
    [
      'an answer with another total than is stored',
      /^wrong answer.*said to be.*for 1, not/,
      (s) => (s.asked('paid').placements[0].bill.totalCents = 1),
    ],
  ]);
});

describe('stock, capacities and limits', () => {
  catches([
    [
      'a lost restock',
      /^lost.*total is 2, not 3/,
      (s) => s.told.restocks.push({ productId: EXTRA, delta: 1, at: 90 }),
    ],
    [
      'a restock made twice',
      /^duplicate.*total is 3, not 2/,
      (s) => Object.assign(s.stored.stock[EXTRA], { total: 3, available: 1 }),
    ],
    [
      'more units ordered than there were',
      /^oversold.*3 units of 2/,
      (s) => s.place('more', 5, [line(EXTRA)], 'held'),
    ],
    [
      'sizes that pass their capacity together',
      /^oversold.*7 units.*past its capacity/,
      (s) => s.place('more', 5, [line(SMALL)], 'held'),
    ],
    [
      'a buyer past the limit in two sizes',
      /^oversold.*user 1 has 4.*past the limit/,
      (s) => s.place('more', 1, [line(LARGE)], 'held'),
    ],
    [
      'stock that does not add up',
      /^unbalanced.*2 is not 1/,
      (s) => (s.stored.stock[EXTRA].available = 1),
    ],
    [
      'stock that its orders do not explain',
      /^unbalanced.*2 units held, and the stock says 1/,
      (s) => s.move(line(LARGE), 'held', 'available'),
    ],
  ]);
});

describe('coupons', () => {
  catches([
    [
      'a coupon in two live orders',
      /^overspent.*coupon 1 is in the orders 1 and 5/,
      (s) => s.place('more', 1, [line(EXTRA)], 'held', withCoupon(1)),
    ],
    [
      'a coupon that is free though an order has it',
      /^unbalanced.*coupon 1 is free/,
      (s) => (s.stored.coupons[0].isRedeemed = false),
    ],
    [
      'a coupon that did not come back',
      /^unbalanced.*coupon 2 is redeemed by 2, not free/,
      (s) => Object.assign(s.stored.coupons[1], { isRedeemed: true, reference: '2' }),
    ],
    ['a lost coupon', /^lost.*coupon 2/, (s) => s.stored.coupons.pop()],
    ['a coupon granted twice', /^phantom.*coupon 9/, (s) => s.stored.coupons.push({ id: 9 })],
  ]);
});

describe('refunds', () => {
  const storeAgain =
    (facts): Change =>
    (s) =>
      s.row('paid').refunds.push({ ...firstRefund(s), id: '1-2', ...facts });
  catches([
    ['a lost refund', /^lost.*refund 1-1/, afterRefund((s) => s.row('paid').refunds.pop())],
    ['a refund stored twice', /^duplicate.*refunds 1-1 and 1-2/, afterRefund(storeAgain({}))],
    [
      'a refund that nobody sent',
      /^phantom.*for refund 1-2/,
      afterRefund(storeAgain({ key: 'other' })),
    ],
    [
      'a refund that was refused',
      /^phantom.*refund 1-1 exists/,
      afterRefund((s) => s.asked('paid').refunds[0].refusals.push('refund_too_large')),
    ],
    [
      'a refund of other units',
      /^altered.*refund 1-1 is stored as/,
      afterRefund((s) => (firstRefund(s).lines = [line(SMALL, 2)])),
    ],
    [
      'a refund of another amount',
      /^altered.*another amount/,
      afterRefund((s) => firstRefund(s).amountCents++),
    ],
    [
      'a unit refunded twice',
      /^overspent.*for 4 of product 8, and bought 3/,
      refundUnits(299, 300, 300, 0),
    ],
    ['a cent too many', /^overspent.*900 cents, and 899 were paid/, refundUnits(300, 300, 300)],
    [
      'a cent too few',
      /^unbalanced.*898 cents, for units that cost 899/,
      refundUnits(299, 299, 300),
    ],
    [
      'a refund that ignores the discount',
      /^unbalanced.*333 cents, for units that cost 300/,
      refundUnits(333),
    ],
    [
      'a line that missed its refund',
      /^unbalanced.*for 1 of product 8, and says 0/,
      afterRefund((s) => (s.row('paid').lines[0].refundedQuantity = 0)),
    ],
    [
      'an order that missed its refund',
      /^unbalanced.*299 cents, and says 0/,
      afterRefund((s) => (s.row('paid').refundedCents = 0)),
    ],
    [
      'an order that outlives its last unit',
      /^altered.*does not agree with its refunds/,
      inTurn(refundUnits(299, 300, 300), (s) => s.setStatus('paid', 'confirmed')),
    ],
    [
      'a refusal to refund what is left',
      /^false refusal.*refund_too_large/,
      afterRefund(refuseRefund(2)),
    ],
  ]);
});

describe('refusals', () => {
  catches([
    [
      'a sell-out before anyone had ordered',
      /^false refusal.*sold_out.*at least 4/,
      refuse('sold_out', line(SMALL), { sentAt: 0 }),
    ],
    [
      'a sell-out after a cancellation',
      /^false refusal.*sold_out.*at least 2/,
      inTurn((s) => (s.asked('held').sentAt = 90), refuse('sold_out', line(LARGE, 2))),
    ],
    [
      'a sell-out after a refund',
      /^false refusal.*sold_out.*at least 1/,
      afterRefund(refuse('sold_out', line(LARGE))),
    ],
    [
      'a sell-out of a product that was not ordered',
      /^false refusal.*naming no product/,
      (s) => s.ask('late', 5, [line(EXTRA)], { refusals: [refusal('sold_out', SMALL)] }),
    ],
    [
      'a limit that was not reached',
      /^false refusal.*limit_reached.*at least 1/,
      refuse('limit_reached', line(SMALL), { userId: 3 }),
    ],
    [
      'a refusal of a coupon that had come back',
      /^false refusal.*coupon_redeemed/,
      refuse('coupon_redeemed', line(EXTRA), { userId: 2, couponId: 2 }),
    ],
    [
      'a refusal in place of a replay',
      /^false refusal.*already had its order/,
      (s) => s.asked('paid').refusals.push(refusal('sold_out', SMALL)),
    ],
  ]);
});

describe('reservations and views', () => {
  catches([
    ['a lost reservation', /^lost.*user 2's reservation/, (s) => s.stored.reservations.pop()],
    [
      'a reservation stored twice',
      /^duplicate.*user 1 has 2/,
      (s) => s.stored.reservations.push(1),
    ],
    ['a reservation that nobody sent', /^phantom.*user 8/, (s) => s.stored.reservations.push(8)],
    ['a lost view', /^lost.*10 views acknowledged, 9/, (s) => (s.stored.views = 9)],
    ['a view counted twice', /^duplicate.*12 views sent, 13/, (s) => (s.stored.views = 13)],
  ]);
});

it('names the answers that cannot be true, and the requests that were given up', () => {
  const answer = { route: 'GET /v1/me', productId: 7, instance: 0, sentAt: 0, answeredAt: 4 };
  const answers: any[] = [
    { ...answer, status: 200, isWrong: false },
    { ...answer, status: 401, code: 'unauthorized', isWrong: true },
    { ...answer, status: 503, isWrong: false, gaveUp: true },
  ];
  expect(describeAll(auditAnswers(answers))).toEqual([
    'wrong answer: GET /v1/me on instance 1: 401 unauthorized in 4 ms',
    'never settled: GET /v1/me on instance 1: 503 in 4 ms',
  ]);
});
