import {
  BASKETS,
  basketsOf,
  confirms,
  seedCheckout,
  seedSale,
  spreadOrders,
} from '../checkout-workloads.js';
import { atLeast, share, speedColumns, whole } from '../report/targets.js';
import { BASELINE, BREAKWATER } from '../rig.js';
import { summarise } from '../statistics.js';
import { orders } from '../workloads.js';

const CONTENDERS = [BREAKWATER, BASELINE];
const HOT_OF_BOTH = 'Both at once, the one product';
const SPREAD_OF_BOTH = 'Both at once, the 1,000 products';

const hundredths = (number) => number.toFixed(2);

/** Baskets, confirms and two kinds of order at once, as shares of plain orders on one product. */
export async function checkout(rig, options) {
  const { rounds, seconds, warmUp } = options;
  await seedCheckout(rig.mysql);
  const runs = await takeTurns(rig, options);
  const resultOf = (title, name = BREAKWATER) => summarise(runs[title][name]);

  const ofPlainRate = (name, title, must) =>
    atLeast(name, resultOf(title).rate / resultOf(orders.title).rate, { must, format: share });
  const targets = [
    ofPlainRate('One product beside orders over 1,000 ÷ alone', HOT_OF_BOTH, 0.35),
    ofPlainRate(`${BASKETS} ÷ orders on one product`, BASKETS, 0.4),
    ofPlainRate(`${confirms.title} ÷ orders on one product`, confirms.title, 0.5),
  ];
  const details = Object.entries(runs).flatMap(([title, byContender]) =>
    Object.keys(byContender).map((name) => detail(title, name, resultOf(title, name))),
  );
  return {
    targets,
    // The headline has the figure for plain orders.
    tables: [details.filter(({ Work }) => !Work.startsWith(orders.title))],
    caption: `Median of ${rounds} runs of ${seconds} s, each after ${warmUp} s of warm-up.`,
  };
}

/** The contenders alternate, so that a slow spell of the machine falls on both. */
async function takeTurns(rig, { rounds, seconds, warmUp, progress }) {
  const runs = {};
  const length = { seconds, warmUp };
  for (let round = 1; round <= rounds; round++) {
    for (const name of CONTENDERS) {
      const note = (title, run) => {
        ((runs[title] ??= {})[name] ??= []).push(run);
        progress(`${round}/${rounds} ${name}, ${title}: ${whole(run.rate)} a second`);
      };
      // A limit's check reads the buyer's earlier lines, so a used sale would slow later rounds.
      const baskets = basketsOf(await seedSale(rig.mysql));
      await rig.with(name, async (instance) => {
        const alone = async (one) => note(one.title, await rig.run(instance, one, length));
        if (name === BREAKWATER) {
          const [hot, spread] = await rig.runTogether(instance, [orders, spreadOrders], length);
          note(HOT_OF_BOTH, hot);
          note(SPREAD_OF_BOTH, spread);
          // Not first, since a cold process would lower this rate and flatter each share of it.
          await alone(orders);
        }
        await alone(baskets);
        await alone(confirms);
      });
    }
  }
  return runs;
}

function detail(title, contender, result) {
  const ranAlone = title !== HOT_OF_BOTH && title !== SPREAD_OF_BOTH;
  return {
    Work: `${title}: ${contender}`,
    ...speedColumns(result),
    Range: `${whole(result.slowest)}–${whole(result.fastest)}`,
    'Statements each': ranAlone ? hundredths(result.statements) : '',
    'CPU each (µs)': ranAlone ? whole(result.cpuMicroseconds) : '',
  };
}
