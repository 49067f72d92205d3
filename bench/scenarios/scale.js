import { seconds as inSeconds } from '../../scripts/sale/format.js';
import { megabytes, whole } from '../report/targets.js';
import { BREAKWATER } from '../rig.js';
import { CATALOGUE, SCATTER, seed } from '../seed.js';
import { summarise } from '../statistics.js';
import { orders, reads } from '../workloads.js';

const coldReads = (rows) => ({
  title: 'Uncached product reads',
  requests: () => ({ ...reads.requests(), ids: rows, idStep: SCATTER }),
});

const ownOrders = {
  title: "Pages of a user's orders",
  requests: ({ tokens }) => ({
    line: 'GET /v1/me/orders?limit=1',
    headers: ['Authorization: Bearer <token>'],
    connections: 32,
    tokens,
  }),
};

/** The same work on tables of two sizes, ten times apart. */
export async function scale(rig, { rows, rounds, seconds, warmUp, progress }) {
  const figures = {};
  let seeded = 0;
  for (const size of [Math.ceil(rows / 10_000) * 1_000, Math.ceil(rows / 1_000) * 1_000]) {
    const note = (name, value) => {
      (figures[name] ??= { 'Users, products and orders': name })[whole(size)] = value;
      progress(`${whole(size)} rows, ${name}: ${value}`);
    };
    progress(`Seeding ${whole(size)} rows…`);
    await seed(rig.mysql, ['users'], { after: Math.max(seeded, rig.tokens.length), upTo: size });
    await seed(rig.mysql, ['orders'], { after: seeded, upTo: size });
    await seed(rig.mysql, ['products', 'stock'], { after: seeded || CATALOGUE, upTo: size });
    // With what the last size left in L2, some reads would not be cold.
    await rig.redis.call('FLUSHALL');
    seeded = size;

    await rig.with(BREAKWATER, async (instance) => {
      note('Start-up', inSeconds(instance.startUpMs));
      const sizes = [];
      for (const workload of [orders, ownOrders, coldReads(size)]) {
        const runs = [await rig.run(instance, workload, { seconds, warmUp })];
        while (runs.length < rounds) runs.push(await rig.run(instance, workload, { seconds }));
        note(`${workload.title} a second`, whole(summarise(runs).rate));
        sizes.push(...runs.map((run) => run.megabytes));
      }
      note('Memory after a run, at most', megabytes(Math.max(...sizes)));
    });
  }
  return { tables: [Object.values(figures)], caption: `Median of ${rounds} runs of ${seconds} s.` };
}
