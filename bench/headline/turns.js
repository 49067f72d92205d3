import { whole } from '../report/targets.js';
import { BASELINE, BREAKWATER, FASTIFY, SOCKET } from '../rig.js';

const SELLERS = [BREAKWATER, BASELINE];
/** Reads come first in each process, so Breakwater's follow Fastify's within seconds. */
const ROUTE_CONTENDERS = [SOCKET, FASTIFY, BREAKWATER, BASELINE];
const VISITS_AT_ONCE = [16, 64, 96, 128, 256];
/** In units of `--seconds`, since each connection must complete many visits. */
export const SALE_LENGTH = 1.5;
/**
 * In units of `--warm-up`. The sale has the most code to compile. A route that has no rivals runs
 * on much of the code that an earlier one has warmed.
 */
const WARM_UP = { sale: 3, withRivals: 1, alone: 0.5 };

/**
 * Runs every round. The contenders alternate, so that a slow spell of the machine falls on all of
 * them. The sale has processes of its own, so that no route pays for the work that it put off.
 * @returns The runs of the sale by contender, those of each entry by contender, and the peak memory
 *   of each of Breakwater's processes.
 */
export async function takeTurns(rig, { sale, entries }, options) {
  const { rounds, seconds, warmUp, progress } = options;
  const runs = { sale: {}, routes: {}, peaks: [] };

  const withProcess = (contender, work) =>
    rig.with(contender, async (instance) => {
      await work(instance);
      if (contender === BREAKWATER) runs.peaks.push((await rig.spent(instance)).peakMegabytes);
    });

  async function runSale(contender, note) {
    const length = { seconds: SALE_LENGTH * seconds, warmUp: WARM_UP.sale * warmUp };
    const loads = VISITS_AT_ONCE.map((connections) => ({ connections, seconds: length.seconds }));
    await rig.seedFor([sale], length.warmUp + loads.length * length.seconds);
    await withProcess(contender, async (instance) => {
      const results = await sale.run(rig, instance, loads, length);
      (runs.sale[contender] ??= []).push(results);
      note(contender, sale.title, results);
    });
  }

  async function runRoutes(contender, note) {
    const entered = Object.entries(entries).filter(
      ([, { rivals = {} }]) => contender === BREAKWATER || contender in rivals,
    );
    if (entered.length === 0) return;
    const workloads = entered.map(([, { workload }]) => workload);
    await rig.seedFor(workloads, warmUp + seconds);
    await withProcess(contender, async (instance) => {
      for (const [name, { workload, rivals }] of entered) {
        const share = rivals ? WARM_UP.withRivals : WARM_UP.alone;
        const run = await rig.run(instance, workload, { seconds, warmUp: share * warmUp });
        ((runs.routes[name] ??= {})[contender] ??= []).push(run);
        note(contender, workload.title, [run]);
      }
    });
  }

  for (let round = 1; round <= rounds; round++) {
    const note = (contender, title, results) => {
      const rates = results.map(({ rate }) => whole(rate)).join(' / ');
      progress(`${round}/${rounds} ${contender}, ${title}: ${rates} a second`);
    };
    for (const contender of sale ? SELLERS : []) await runSale(contender, note);
    for (const contender of ROUTE_CONTENDERS) await runRoutes(contender, note);
  }
  return runs;
}
