import fc from 'fast-check';
import { userPageQuery } from './reservations.schemas.js';
import { userPage } from './user-page.js';

it('lists each reservation once and in order, whenever each is drained', () => {
  const plans = fc.array(fc.record({ time: fc.nat(4), drainedAtStep: fc.nat(12) }), {
    maxLength: 20,
  });
  const property = fc.property(plans, fc.integer({ min: 1, max: 5 }), (planned, limit) => {
    const all = planned
      .map(({ time, drainedAtStep }, index) => {
        const view = { productId: index + 1, userId: 1, createdAt: new Date(time) };
        return { ...view, status: 'pending' as const, drainedAtStep };
      })
      .sort((a, b) => +b.createdAt - +a.createdAt || b.productId - a.productId);

    const listed: number[] = [];
    let cursor: string | null | undefined;
    // The buffer is read at one step, and the table at the next.
    for (let step = 0; cursor !== null; step += 2) {
      const unstored = all.filter((one) => one.drainedAtStep > step);
      const rows = all.slice(listed.length).filter((one) => one.drainedAtStep <= step + 1);
      const query = userPageQuery.parse({ limit: String(limit), cursor });
      const page = userPage(rows.slice(0, limit + 1), unstored, query);
      listed.push(...page.items.map(({ productId }) => productId));
      cursor = page.nextCursor;
    }
    expect(listed).toEqual(all.map(({ productId }) => productId));
  });
  fc.assert(property, { seed: 1 });
});
