import { atLeast, whole } from '../report/targets.js';
import { BREAKWATER } from '../rig.js';
import { runProgram } from '../run-program.js';
import { median } from '../statistics.js';

const TITLE = 'Awaited L1 hits';
const PEERS = ['cache-manager', 'bentocache'];

/** Each library runs in a process of its own, so that none pays for another's async hooks. */
export async function measureL1Hits(rig, { rounds, seconds, progress }) {
  const rates = {};
  for (const library of [BREAKWATER, ...PEERS]) {
    const runs = [];
    // With no network to average out, a short run is steady enough.
    while (runs.length < rounds)
      runs.push(await runProgram(rig, 'l1-reader.js', [library, seconds / 4]));
    rates[library] = median(runs);
    progress(`${library}, ${TITLE}: ${whole(rates[library])} a second`);
  }
  const ratio = rates[BREAKWATER] / Math.max(...PEERS.map((peer) => rates[peer]));
  const row = Object.entries(rates).map(([library, rate]) => [library, whole(rate)]);
  return {
    targets: [atLeast(`${TITLE} ÷ the best peer`, ratio, { must: 5, aim: 20 })],
    tables: [[{ Work: `${TITLE} a second`, ...Object.fromEntries(row) }]],
    chart: [{ title: TITLE, rates }],
  };
}
