import fc from 'fast-check';
import { planFollows } from '../../examples/follows/follow-plan.js';

const user = fc.integer({ min: 1, max: 3 });
const change = fc
  .record({ followerId: user, followeeId: user, follows: fc.boolean() })
  .filter(({ followerId, followeeId }) => followerId !== followeeId);
const keyOf = ({ followerId, followeeId }) => `${followerId}${followeeId}`;

it('leaves the rows that the changes would leave one by one, whatever the batches', () => {
  const holds = (batches) => {
    const expected = new Set<string>();
    const table = new Map();
    let [lastId, count] = [0, 0];
    for (const batch of batches) {
      for (const one of batch) expected[one.follows ? 'add' : 'delete'](keyOf(one));

      const { effective, written, removedIds } = planFollows(batch, [...table.values()]);
      for (const [key, { id }] of table) if (removedIds.includes(id)) table.delete(key);
      for (const row of written) {
        table.set(keyOf(row), { ...row, id: table.get(keyOf(row))?.id ?? ++lastId });
      }
      for (const { follows } of effective) count += follows ? 1 : -1;

      expect(new Map([...table].map(([key, { mutual }]) => [key, mutual]))).toEqual(
        new Map([...expected].map((key) => [key, expected.has(key[1] + key[0])])),
      );
      expect(count).toBe(expected.size);
    }
  };
  fc.assert(fc.property(fc.array(fc.array(change)), holds), { seed: 9 });
});
