import { speedColumns, whole } from '../report/targets.js';
import { BASELINE, BREAKWATER } from '../rig.js';
import { summarise } from '../statistics.js';
import { orders, reads } from '../workloads.js';

/** Reads while orders are running, on one instance. */
export async function mixed(rig, { rounds, seconds, warmUp, progress }) {
  const workloads = [reads, orders];
  const rows = [];
  for (const name of [BREAKWATER, BASELINE]) {
    const pairs = [];
    await rig.with(name, async (instance) => {
      while (pairs.length < rounds) {
        const length = { seconds, warmUp: pairs.length === 0 ? warmUp : 0 };
        pairs.push(await rig.runTogether(instance, workloads, length));
        const [read, ordered] = pairs.at(-1).map(({ rate }) => whole(rate));
        progress(`${name}: ${read} reads and ${ordered} orders a second`);
      }
    });
    workloads.forEach(({ title }, index) => {
      const result = summarise(pairs.map((pair) => pair[index]));
      rows.push({ Work: `${title}: ${name}`, ...speedColumns(result) });
    });
  }
  return { tables: [rows], caption: `Median of ${rounds} runs of ${seconds} s.` };
}
