import { amend, auditDifferences, countOutcomes, order, readFeed } from '../orders/support.js';
import { createProduct, createShoppers, mapConcurrent, until, useFleet } from '../support/index.js';

const fleet = useFleet({ sharedMysql: true });
const either = (index: number) => fleet.instances[index % 2]!.api;

describe('the feed of order changes', () => {
  it('shows two readers every change of a 10,000-order sale once, with the audit clean throughout', async () => {
    const shoppers = await createShoppers(either(0), 200);
    const start = await readFeed(either(0));
    const products = await mapConcurrent([0, 1, 2, 3], 1, () =>
      createProduct(either(0), { stock: 2500 }),
    );
    const made: string[] = [];
    let selling = true;

    const sale = mapConcurrent(Array(10_000).keys(), 200, async (n) => {
      const answer = await order(either(n), shoppers[n % 200], products[(n >> 1) % 4]);
      made.push(`placed ${answer.body.id}`);
      if (n % 50 > 0) return answer;
      await amend(either(n + 1), answer.body, 'confirm');
      made.push(`confirmed ${answer.body.id}`);
      return answer;
    }).finally(() => (selling = false));
    const follow = async (reader: number) => {
      const seen: string[] = [];
      for (let { cursor } = start, isLast = false; !isLast;) {
        isLast = !selling;
        const read = await readFeed(either(reader), cursor, 100 - reader);
        seen.push(...read.changes.map(({ type, order }) => `${type} ${order.id}`));
        cursor = read.cursor;
      }
      return seen;
    };
    const differences: unknown[] = [];
    const audits = until(
      async () => {
        differences.push(...(await auditDifferences(either(0))));
        return !selling;
      },
      { timeout: 170_000, interval: 100 },
    );
    const [answers, one, other] = await Promise.all([sale, follow(0), follow(1), audits]);

    expect(countOutcomes(answers)).toEqual({ '201': 10_000 });
    expect(differences).toEqual([]);
    expect(one).toEqual(other);
    expect(one.sort()).toEqual(made.sort());
  }, 180_000);
});
