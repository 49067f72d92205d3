import {
  BASKETS,
  basketsOf,
  confirms,
  seedCheckout,
  seedSale,
  spreadOrders,
} from '../checkout-workloads.js';
import { atLeast, share, speedColumns, under, whole } from '../report/targets.js';
import { BASELINE, BREAKWATER } from '../rig.js';
import { summarise } from '../statistics.js';
import { orders } from '../workloads.js';

const CONTENDERS = [BREAKWATER, BASELINE];
const HOT_OF_BOTH = 'Both at once, the one product';
const SPREAD_OF_BOTH = 'Both at once, the 1,000 products';

const hundredths = (number) => number.toFixed(2);

/** Orders over many products, baskets and confirms, beside orders on one product. */
export async function checkout(rig, options) {
  const { rounds, seconds, warmUp } = options;
  await seedCheckout(rig.mysql);
  const runs = await takeTurns(rig, options);
  const resultOf = (title, name = BREAKWATER) => summarise(runs[title][name]);

  const spread = resultOf(spreadOrders.title);
  const lead = spread.rate / resultOf(spreadOrders.title, BASELINE).rate;
  const ofPlainRate = (name, title, must) =>
    atLeast(name, resultOf(title).rate / resultOf(orders.title).rate, { must, format: share });
  const targets = [
    atLeast(`${spreadOrders.title} ÷ ${BASELINE}`, lead, { must: 3 }),
    under('MySQL statements for each of those', spread.statements, { must: 1, format: hundredths }),
    ofPlainRate('One product beside those orders ÷ alone', HOT_OF_BOTH, 0.35),
    ofPlainRate(`${BASKETS} ÷ orders on one product`, BASKETS, 0.4),
    ofPlainRate(`${confirms.title} ÷ orders on one product`, confirms.title, 0.5),
  ];
  const details = Object.keys(runs).flatMap((title) =>
    CONTENDERS.map((name) => detail(title, name, resultOf(title, name))),
  );
  return {
    tables: [targets, details],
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
        // A cold process would lower the reference rate, which would flatter each share of it.
        if (warmUp > 0) await rig.run(instance, orders, { seconds: warmUp });
        await alone(orders);
        await alone(spreadOrders);
        const [hot, spread] = await rig.runTogether(instance, [orders, spreadOrders], length);
        note(HOT_OF_BOTH, hot);
        note(SPREAD_OF_BOTH, spread);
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
