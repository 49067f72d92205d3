import { flat, megabytes, underMemoryLimit, whole } from '../report/targets.js';
import { BREAKWATER } from '../rig.js';
import { growth } from '../statistics.js';
import { WORKLOADS } from '../workloads.js';

const CYCLES = 6;

/** One instance, never restarted, under each workload in rotation. */
export async function memory(rig, { soak, progress }) {
  const workloads = Object.values(WORKLOADS);
  const seconds = soak / CYCLES / workloads.length;
  const rows = workloads.map(({ title }) => ({ 'Peak memory (MB) in cycle': title }));
  const peaks = [];
  await rig.with(BREAKWATER, async (instance) => {
    for (let cycle = 1; cycle <= CYCLES; cycle++) {
      for (const [index, workload] of workloads.entries()) {
        const running = rig.run(instance, workload, { seconds });
        const { samples } = await rig.watchMemory(instance, running);
        peaks.push(Math.max(...samples));
        rows[index][`#${cycle}`] = whole(peaks.at(-1));
        progress(`${cycle}/${CYCLES} ${workload.title}: ${megabytes(peaks.at(-1))}`);
      }
    }
  });
  const targets = [
    underMemoryLimit('Memory, at most', Math.max(...peaks)),
    flat('Memory, middle third → last third', growth(peaks)),
  ];
  return { tables: [targets, rows], caption: `${soak} s of load.` };
}
