import fc from 'fast-check';
import type { Product } from '../../products/index.js';
import { allocate, type OrderRequest, type Sale } from './allocate.js';

const now = new Date('2030-01-01T12:00:00Z');
const later = new Date('2030-01-01T13:00:00Z');
const earlier = new Date('2030-01-01T11:00:00Z');

function saleOf(product: Partial<Product> | null, state: Partial<Sale> = {}): Sale {
  const defaults = { id: 1, status: 'live', perUserLimit: null, saleWindow: null };
  return {
    product: product && ({ ...defaults, ...product } as Product),
    available: 3,
    now,
    earlier: new Map(),
    unitsByUser: new Map(),
    ...state,
  };
}

const ask = (key: string, quantity = 1, rest = {}): OrderRequest => ({
  key,
  quantity,
  userId: 1,
  productId: 1,
  hasReserved: false,
  ...rest,
});

const codes = (sale: Sale, requests: OrderRequest[]) =>
  [...allocate(sale, requests).values()].map((each) =>
    typeof each === 'string' ? each : each.code,
  );

describe('allocate', () => {
  it('lets the first and third win when 3 are left and a batch asks for 2, 2 and 1', () => {
    expect([...allocate(saleOf({}), [ask('a', 2), ask('b', 2), ask('c', 1)]).values()]).toEqual([
      'place',
      { code: 'sold_out', details: { available: 1 } },
      'place',
    ]);
  });

  it('gives the first reason that applies, and a replay before any', () => {
    const mends: [string, Partial<Product>, Partial<Sale>?][] = [
      ['replay', {}, { earlier: new Map() }],
      ['no_such_product', { status: 'paused' }],
      ['sale_not_open', { saleWindow: { opensAt: earlier, closesAt: now } }],
      ['sale_closed', { saleWindow: { opensAt: now, closesAt: later } }],
      ['sale_paused', { status: 'live' }],
      ['reservation_required', { requiresReservation: false }],
      ['sold_out', {}, { available: 1 }],
      ['limit_reached', { perUserLimit: 2 }],
    ];
    let sale = saleOf(
      {
        status: 'draft',
        saleWindow: { opensAt: later, closesAt: new Date(later.getTime() + 1) },
        requiresReservation: true,
        perUserLimit: 1,
      },
      { available: 0, earlier: new Map([['a', ask('a')]]), unitsByUser: new Map([[1, 1]]) },
    );
    for (const [code, product, state] of mends) {
      expect(codes(sale, [ask('a')])).toEqual([code]);
      sale = { ...sale, ...state, product: { ...sale.product!, ...product } };
    }
    expect(codes(sale, [ask('a')])).toEqual(['place']);
  });

  it('never takes an unknown reservation for a missing one', () => {
    const requests = [ask('a', 1, { hasReserved: undefined }), ask('b', 1, { hasReserved: true })];
    expect(codes(saleOf({ requiresReservation: true }), requests)).toEqual([
      'reservation_unknown',
      'place',
    ]);
  });

  it('remembers a key that won in the same batch, and not one that was refused', () => {
    const requests = [ask('a', 9), ask('a', 1), ask('a', 1), ask('a', 2)];
    expect(codes(saleOf({}), requests)).toEqual(['sold_out', 'place', 'replay', 'key_reused']);
  });

  const small = (max: number) => fc.integer({ min: 1, max });
  const batches = fc.record({
    available: fc.nat(25),
    perUserLimit: fc.option(small(6)),
    requests: fc.array(
      fc
        .tuple(small(4), small(6), small(4))
        .map(([userId, key, quantity]) => ask(`${userId}:${key}`, quantity, { userId })),
      { maxLength: 40, size: 'max' },
    ),
    cut: fc.nat(40),
  });
  const unitsOf = (requests: OrderRequest[]) => requests.reduce((n, r) => n + r.quantity, 0);
  const winnersOf = (sale: Sale, requests: OrderRequest[]) =>
    [...allocate(sale, requests)].filter(([, verdict]) => verdict === 'place').map(([r]) => r);
  const after = (sale: Sale, winners: OrderRequest[]): Sale => ({
    ...sale,
    available: sale.available - unitsOf(winners),
    earlier: new Map(winners.map((winner) => [winner.key, winner])),
    unitsByUser: new Map(
      winners.map(({ userId }) => [userId, unitsOf(winners.filter((w) => w.userId === userId))]),
    ),
  });

  it('never passes the stock or a limit, uses a key once, and refuses nobody who would fit', () => {
    const property = fc.property(batches, ({ available, perUserLimit, requests }) => {
      const sale = saleOf({ perUserLimit }, { available });
      const winners = winnersOf(sale, requests);
      const end = after(sale, winners);
      const limit = perUserLimit ?? Infinity;
      expect(end.available).toBeGreaterThanOrEqual(0);
      expect(Math.max(...end.unitsByUser.values())).toBeLessThanOrEqual(limit);
      expect(end.earlier.size).toBe(winners.length);
      const overlooked = requests.filter(
        ({ key, userId, quantity }) =>
          !end.earlier.has(key) &&
          quantity <= Math.min(end.available, limit - (end.unitsByUser.get(userId) ?? 0)),
      );
      expect(overlooked).toEqual([]);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('decides the same wherever a stream of requests is cut into batches', () => {
    const property = fc.property(batches, ({ available, perUserLimit, requests, cut }) => {
      const sale = saleOf({ perUserLimit }, { available });
      const [head, tail] = [requests.slice(0, cut), requests.slice(cut)];
      expect([...codes(sale, head), ...codes(after(sale, winnersOf(sale, head)), tail)]).toEqual(
        codes(sale, requests),
      );
    });
    fc.assert(property, { seed: 2, numRuns: 500 });
  });
});
