import fc from 'fast-check';
import { amountsByLine, pointsReturned, subtotalOf } from '../money.js';
import { priceRefund, refundableLines } from './refund.js';

const orders = fc
  .record({
    lines: fc.array(
      fc.record({
        quantity: fc.integer({ min: 1, max: 5 }),
        unitPriceCents: fc.oneof(fc.nat(1_000), fc.integer({ min: 99e9, max: 100e9 })),
      }),
      { minLength: 1, maxLength: 6 },
    ),
    paidShare: fc.double({ min: 0, max: 1, noNaN: true }),
    points: fc.nat(1_000),
  })
  .map(({ lines, paidShare, points }) => {
    const subtotalCents = subtotalOf(lines);
    return {
      status: 'confirmed',
      lines: lines.map((line, productId) => ({ ...line, productId, refundedQuantity: 0 })),
      subtotalCents,
      totalCents: Math.floor(subtotalCents * paidShare),
      refundedCents: 0,
      points: Math.min(points, subtotalCents),
    };
  });

it('refunds each line its share, and the order its total, in whatever parts and sequence', () => {
  const property = fc.property(orders, fc.infiniteStream(fc.nat()), (paid, choices) => {
    const refunded = paid.lines.map(() => 0);
    let order = paid;
    for (let left; (left = refundableLines(order)).length > 0;) {
      const { productId, quantity: most } = left[choices.next().value % left.length];
      const quantity = 1 + (choices.next().value % most);
      const { amountCents, patch } = priceRefund(order, [{ productId, quantity }]);
      const price = quantity * paid.lines[productId].unitPriceCents;
      const exact = price && (price / paid.subtotalCents) * paid.totalCents;
      expect(Math.abs(amountCents - exact)).toBeLessThan(2);
      expect(amountCents).toBeGreaterThanOrEqual(0);
      expect(amountCents).toBeLessThanOrEqual(price);
      expect(pointsReturned({ ...order, ...patch })).toBeGreaterThanOrEqual(pointsReturned(order));
      refunded[productId] += amountCents;
      order = { ...order, ...patch };
    }
    expect(order.refundedCents).toBe(paid.totalCents);
    expect(refunded).toEqual(amountsByLine(paid).map(({ totalCents }) => totalCents));
    expect(pointsReturned(order)).toBe(paid.points);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
