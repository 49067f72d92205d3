import { L1_HITS, measureL1Hits } from '../l1-hits.js';
import { atLeast, speedColumns, target, underMemoryLimit, whole } from '../report/targets.js';
import { BASELINE, BREAKWATER, FASTIFY } from '../rig.js';
import { summarise } from '../statistics.js';
import { orders, reads, reservations, soldOut, views, WORKLOADS } from '../workloads.js';

export const HEADLINE_PARTS = [...Object.keys(WORKLOADS), 'l1-hits'];

/** For each workload, whom Breakwater runs beside and by how much it should lead. */
const RIVALS = new Map([
  [reads, { [BASELINE]: { must: 1.6 }, [FASTIFY]: { must: 0.7, aim: 1 } }],
  [orders, { [BASELINE]: { must: 6, aim: 20 } }],
  [reservations, { [BASELINE]: { must: 3, aim: 6 } }],
  [views, { [BASELINE]: { must: 1, aim: 2 } }],
  [soldOut, {}],
]);

/** What else Breakwater's runs of a workload must show. */
const ECONOMIES = new Map([
  [
    views,
    ({ commands }) => [
      atLeast('Views per Redis command', 1 / commands, { must: 100, format: whole }),
    ],
  ],
  [
    soldOut,
    ({ statements, failed }) => [
      atLeast('Sold-out refusals per MySQL statement', 1 / statements, {
        must: 20,
        aim: 200,
        format: whole,
      }),
      target('Sold-out refusals that a row lock held up', whole(failed), '0', failed === 0),
    ],
  ],
]);

export async function headline(rig, options) {
  const { parts, rounds, seconds, warmUp } = options;
  const runs = await takeTurns(
    rig,
    parts.flatMap((name) => WORKLOADS[name] ?? []),
    options,
  );
  const targets = [];
  const details = [];
  const chart = [];
  for (const [workload, byContender] of runs) {
    const { title } = workload;
    const results = mapValues(byContender, summarise);
    const ours = results[BREAKWATER];
    const rivals = Object.entries(RIVALS.get(workload));
    targets.push(
      ...rivals.map(([name, goal]) =>
        atLeast(`${title} ÷ ${name}`, ours.rate / results[name].rate, goal),
      ),
      ...(ECONOMIES.get(workload)?.(ours) ?? []),
    );
    details.push(
      ...Object.entries(results).map(([name, result]) => detail(workload, name, result)),
    );
    if (rivals.length > 0) chart.push({ title, rates: mapValues(results, ({ rate }) => rate) });
  }
  const tables = [targets, details];
  if (parts.includes('l1-hits')) {
    const { rates, target } = await measureL1Hits(rig, options);
    targets.push(target);
    chart.push({ title: L1_HITS, rates });
    tables.push([{ Work: `${L1_HITS} a second`, ...mapValues(rates, whole) }]);
  }
  const sizes = [...runs.values()].flatMap((all) => all[BREAKWATER].map((run) => run.megabytes));
  if (sizes.length > 0)
    targets.push(underMemoryLimit('Memory after a run, at most', Math.max(...sizes)));
  return {
    tables: tables.filter((rows) => rows.length > 0),
    chart,
    caption: `Median of ${rounds} runs of ${seconds} s, each after ${warmUp} s of warm-up.`,
  };
}

/** The contenders alternate, so that a slow spell of the machine falls on all of them. */
async function takeTurns(rig, workloads, { rounds, seconds, warmUp, progress }) {
  const runs = new Map(workloads.map((workload) => [workload, {}]));
  for (let round = 1; round <= rounds; round++) {
    for (const name of [BREAKWATER, BASELINE, FASTIFY]) {
      const entered = workloads.filter((one) => name === BREAKWATER || name in RIVALS.get(one));
      if (entered.length === 0) continue;
      await rig.with(name, async (instance) => {
        for (const workload of entered) {
          const run = await rig.run(instance, workload, { seconds, warmUp });
          (runs.get(workload)[name] ??= []).push(run);
          progress(`${round}/${rounds} ${name}, ${workload.title}: ${whole(run.rate)} a second`);
        }
      });
    }
  }
  return runs;
}

function detail({ title, stored }, contender, result) {
  return {
    Work: `${title}: ${contender}`,
    ...speedColumns(result),
    Range: `${whole(result.slowest)}–${whole(result.fastest)}`,
    'All stored in (ms)': stored ? whole(result.storedAfterMs) : '',
    'CPU each (µs)': whole(result.cpuMicroseconds),
    'Memory (MB)': whole(result.megabytes),
  };
}

function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
}
