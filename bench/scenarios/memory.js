import { flat, megabytes, underMemoryLimit, whole } from '../report/targets.js';
import { BREAKWATER } from '../rig.js';
import { CATALOGUE, seed } from '../seed.js';
import { growth } from '../statistics.js';
import { reservations, WORKLOADS } from '../workloads.js';

/** Enough that the longest soak repeats no reservation. */
const PRODUCTS = 20_000;

const SOAKS = Object.values({
  ...WORKLOADS,
  reservations: {
    ...reservations,
    requests: (rig) => ({ ...reservations.requests(rig), ids: PRODUCTS }),
  },
});

/** A new instance under each workload, without a pause. */
export async function memory(rig, { soak, progress }) {
  await seed(rig.mysql, ['products', 'stock'], { after: CATALOGUE, upTo: PRODUCTS });
  const targets = [];
  const rows = [];
  let peak = 0;
  for (const workload of SOAKS) {
    const { result, samples } = await rig.with(BREAKWATER, (instance) =>
      rig.watchMemory(instance, rig.run(instance, workload, { seconds: soak })),
    );
    const most = Math.max(...samples);
    peak = Math.max(peak, most);
    targets.push(flat(`${workload.title}, middle third → last third`, growth(samples)));
    rows.push({
      Work: workload.title,
      Requests: whole(result.succeeded),
      Failed: whole(result.failed),
      'Per second': whole(result.rate),
      'Peak memory (MB)': whole(most),
    });
    progress(`${workload.title}: ${megabytes(most)}`);
  }
  return {
    tables: [[underMemoryLimit('Memory, at most', peak), ...targets], rows],
    caption: `${soak} s of each.`,
  };
}
