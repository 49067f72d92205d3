import fc from 'fast-check';
import { allocate, type Facts, isAllocation } from './allocate.js';

const now = new Date('2030-01-01T12:00:00Z');
const later = new Date('2030-01-01T13:00:00Z');
const earlier = new Date('2030-01-01T11:00:00Z');

const offer = (terms = {}) => ({
  parentId: null,
  priceCents: 100,
  status: 'live',
  perUserLimit: null,
  holdSeconds: 900,
  saleWindow: null,
  requiresReservation: false,
  allocation: 'race',
  hasVariants: false,
  available: 3,
  room: Infinity,
  ...terms,
});

/** The offers get the ids 1, 2, … */
const factsOf = (offers, rest = {}): Facts => ({
  now,
  offers: new Map(offers.map((terms, index) => [index + 1, offer(terms)])),
  earlier: new Map(),
  inactiveBuyers: new Map(),
  pointValueCents: 1,
  ...rest,
});

/** `units` has a quantity for each product id. */
const ask = (key, units, rest = {}) => ({
  key,
  userId: 1,
  lines: Object.entries(units).map(([id, quantity]) => ({ productId: Number(id), quantity })),
  couponId: null,
  points: 0,
  ...rest,
});

const nameOf = (verdict) =>
  isAllocation(verdict) ? 'place' : (verdict.code ?? verdict.message ?? verdict);
const codes = (facts, requests) => allocate(facts, requests).map(nameOf);

const coupon = (terms = {}) => ({
  userId: 1,
  discountCents: 30,
  expiresAt: later,
  redeemedAt: null,
  ...terms,
});

describe('allocate', () => {
  it('lets the first and third win when 3 are left and a batch asks for 2, 2 and 1', () => {
    const requests = [ask('a', { 1: 2 }), ask('b', { 1: 2 }), ask('c', { 1: 1 })];
    expect(allocate(factsOf([{}]), requests)).toMatchObject([
      { totalCents: 200 },
      { code: 'sold_out', details: { productId: 1, available: 1 } },
      { totalCents: 100 },
    ]);
  });

  it('gives the first reason that applies, and a replay before any', () => {
    const request = ask(
      'a',
      { 2: 1 },
      { couponId: 1, points: 5, hasReserved: new Map([[1, false]]) },
    );
    const parent = {
      status: 'draft',
      saleWindow: { opensAt: later, closesAt: later },
      requiresReservation: true,
      perUserLimit: 1,
      room: 0,
    };
    const state = {
      earlier: new Map([['a', request]]),
      inactiveBuyers: new Map([[1, 'disabled']]),
      unitsBought: new Map([['1:1', 1]]),
      rulings: new Map([[request, new Error('ruled out')]]),
    };
    const withCoupon = (terms) => ({ coupons: new Map([[1, coupon(terms)]]) });
    const mends = [
      ['replay', state, { earlier: new Map() }],
      ['account_disabled', state, { inactiveBuyers: new Map() }],
      ['no_such_product', parent, { status: 'paused' }],
      ['sale_not_open', parent, { saleWindow: { opensAt: earlier, closesAt: now } }],
      ['sale_closed', parent, { saleWindow: { opensAt: now, closesAt: later } }],
      ['sale_paused', parent, { status: 'live' }],
      ['reservation_required', parent, { requiresReservation: false }],
      ['sold_out', parent, { room: 1 }],
      ['limit_reached', parent, { perUserLimit: 2 }],
      ['ruled out', state, { rulings: undefined }],
      ['no_such_coupon', state, withCoupon({ redeemedAt: earlier, expiresAt: now })],
      ['coupon_redeemed', state, withCoupon({ expiresAt: now })],
      ['coupon_expired', state, withCoupon({})],
      ['insufficient_points', state, { balances: new Map([[1, 5]]) }],
      ['place', state, {}],
    ];
    for (const [code, target, mend] of mends) {
      expect(codes(factsOf([parent, { parentId: 1 }], state), [request])).toEqual([code]);
      Object.assign(target, mend);
    }
  });

  it('never takes an unknown reservation for a missing one', () => {
    const requests = [
      ask('a', { 1: 1 }),
      ask('b', { 1: 1 }, { hasReserved: new Map([[1, true]]) }),
    ];
    expect(codes(factsOf([{ requiresReservation: true }]), requests)).toEqual([
      'reservation_unknown',
      'place',
    ]);
  });

  it('remembers a key that won in the same batch, and not one that was refused', () => {
    const requests = [9, 1, 1, 2].map((quantity) => ask('a', { 1: quantity }));
    expect(codes(factsOf([{}]), requests)).toEqual(['sold_out', 'place', 'replay', 'key_reused']);
  });

  it('takes only the points that are needed, and knows the repeat of such an order', () => {
    const facts = factsOf([{}], { pointValueCents: 30, balances: new Map([[1, 9]]) });
    const requests = [9, 9, 3].map((points) => ask('a', { 1: 1 }, { points }));
    expect(allocate(facts, requests)).toMatchObject([
      { points: 4, totalCents: 0 },
      'replay',
      { code: 'key_reused' },
    ]);
  });
});

describe('allocate, on random shops', () => {
  /** Product 1 is the parent of 3 and 4, and 2 is sold by itself. */
  const SALE_OF = { 2: 2, 3: 1, 4: 1 };
  const small = (max) => fc.integer({ min: 1, max });
  const rules = {
    perUserLimit: fc.option(small(7)),
    room: fc.option(fc.nat(25), { nil: Infinity }),
  };
  const goods = { available: fc.nat(25), priceCents: fc.nat(40) };
  const variant = fc.record({ ...goods, parentId: fc.constant(1) });
  const shops = fc.record({
    offers: fc.tuple(fc.record(rules), fc.record({ ...rules, ...goods }), variant, variant),
    balances: fc.array(fc.integer({ min: -5, max: 40 }), { minLength: 3, maxLength: 3 }),
    pointValueCents: small(7),
    requests: fc.array(
      fc.record({
        userId: small(3),
        lines: fc.uniqueArray(
          fc.record({ productId: fc.constantFrom(2, 3, 4), quantity: small(3) }),
          { minLength: 1, selector: ({ productId }) => productId },
        ),
        couponId: fc.option(small(6), { freq: 2 }),
        points: fc.oneof(fc.constant(0), fc.nat(30)),
      }),
      { maxLength: 30, size: 'max' },
    ),
  });
  const ownerOf = (couponId) => 1 + (couponId % 3);
  const valueOf = (couponId) => (couponId ?? 0) * 15;
  const total = (items, amountOf) => items.reduce((sum, item) => sum + amountOf(item), 0);

  function decide({ offers, balances, pointValueCents, requests }) {
    const coupons = [1, 2, 3, 4, 5, 6].map((id) => [
      id,
      coupon({ userId: ownerOf(id), discountCents: valueOf(id) }),
    ]);
    const facts = factsOf(offers, {
      pointValueCents,
      coupons: new Map(coupons),
      balances: new Map(balances.map((balance, index) => [index + 1, balance])),
    });
    return allocate(
      facts,
      requests.map((request, index) => ({ ...request, key: String(index) })),
    );
  }

  /** What a request would cost, found by spending one point at a time. */
  function priceOf({ offers, pointValueCents }, { lines, couponId, points: offered }) {
    let due =
      total(lines, (line) => line.quantity * offers[line.productId - 1].priceCents) -
      valueOf(couponId);
    let points = 0;
    for (; due > 0 && points < offered; points++) due -= pointValueCents;
    return { totalCents: Math.max(0, due), points };
  }

  /** Whether the shop could have all of these orders at once. */
  function fits(shop, orders) {
    const units = (some, counts) =>
      total(
        some.flatMap(({ lines }) => lines),
        (line) => (counts(line.productId) ? line.quantity : 0),
      );
    const byBuyer = [1, 2, 3].map((id) => orders.filter(({ userId }) => userId === id));
    const withCoupons = orders.filter(({ couponId }) => couponId !== null);
    return (
      [2, 3, 4].every(
        (id) => units(orders, (one) => one === id) <= shop.offers[id - 1].available,
      ) &&
      [1, 2].every((saleId) => {
        const { room, perUserLimit } = shop.offers[saleId - 1];
        const inSale = (id) => SALE_OF[id] === saleId;
        return (
          units(orders, inSale) <= room &&
          byBuyer.every((own) => units(own, inSale) <= (perUserLimit ?? Infinity))
        );
      }) &&
      withCoupons.every(({ couponId, userId }) => ownerOf(couponId) === userId) &&
      new Set(withCoupons.map(({ couponId }) => couponId)).size === withCoupons.length &&
      byBuyer.every(
        (own, index) =>
          total(own, (one) => priceOf(shop, one).points) <= Math.max(0, shop.balances[index]),
      )
    );
  }

  it('accepts a request exactly if it fits beside those accepted before it, and then whole', () => {
    const seen = new Set();
    const property = fc.property(shops, (shop) => {
      const accepted = [];
      decide(shop).forEach((verdict, index) => {
        const request = shop.requests[index];
        seen.add(nameOf(verdict));
        expect(isAllocation(verdict)).toBe(fits(shop, [...accepted, request]));
        if (!isAllocation(verdict)) return;
        accepted.push(request);
        expect(verdict).toMatchObject({
          lines: request.lines.map((line) => ({ ...line })),
          couponId: request.couponId,
          ...priceOf(shop, request),
        });
      });
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
    expect([...seen].sort()).toEqual([
      'coupon_redeemed',
      'insufficient_points',
      'limit_reached',
      'no_such_coupon',
      'place',
      'sold_out',
    ]);
  });
});
