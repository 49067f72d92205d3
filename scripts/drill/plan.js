import { FAULT_KINDS } from './faults.js';
import { INSTANCES } from './fleet.js';
import { Random } from './random.js';

const FATES = ['pay', 'pay', 'pay', 'cancel', 'cancel', 'both', 'leave'];
/** The moments of a visit at which a shopper can wait for the fault. */
const STAGES = ['browse', 'reserve', 'order', 'settle'];

/**
 * All that a seed decides: the faults, and for each a sale and its crowd. How the processes then
 * interleave is up to the machine.
 */
export function drawPlan(seed, { faults, shoppers, longest }) {
  const random = new Random(seed);
  // Dealt like cards, so that no kind comes twice before every kind has come once.
  const kinds = [];
  while (kinds.length < faults) kinds.push(...random.shuffled(FAULT_KINDS));
  // One outlasts the deadline of a request, and MySQL's patience with an idle transaction.
  const long = random.between(0, Math.floor((faults - 1) / 2));
  const rounds = kinds.slice(0, faults).map((kind, index) => {
    const instance = random.between(0, INSTANCES - 1);
    const shortMs = kind.restarts ? random.between(0, 300) : random.between(200, 2_500);
    return {
      fault: { ...kind, instance, name: kind.name.replace('#', instance + 1) },
      lengthMs: index === long ? longest * 1000 : Math.min(shortMs, longest * 1000),
      /** From the rush of requests to the fault. */
      leadMs: random.between(1, 15),
      /** From the fault to the next sale, which is what makes some faults overlap. */
      gapMs: random.between(0, 1_200),
      terms: drawTerms(random, shoppers),
      crowd: Array.from({ length: shoppers }, () => drawHabits(random)),
    };
  });
  return { sharesDataDir: random.chance(0.5), rounds };
}

/** The stock may run out before the fault, during it or never. */
function drawTerms(random, shoppers) {
  return {
    stock: random.between(Math.ceil(shoppers / 5), shoppers),
    perUserLimit: 2,
    holdSeconds: random.pick([2, 900]),
    requiresReservation: random.chance(0.5),
  };
}

function drawHabits(random) {
  const isEarly = random.chance(0.6);
  return {
    /** An early shopper goes as far as this stage, and joins the rush that the fault lands in. */
    waitsAt: isEarly ? random.pick(STAGES) : undefined,
    arrival: random.fraction(),
    /** Some hang up while the server is still at work, and try again elsewhere. */
    patienceMs: random.chance(0.3) ? random.between(300, 1_500) : undefined,
    waitMs: random.chance(0.1) ? 1_000 : 0,
    quantity: random.between(1, 2),
    clicksTwice: random.chance(0.15),
    ordersTwice: random.chance(0.15),
    fate: random.pick(FATES),
    errand: random.pick(['edit', 'edit', 'restock', ...Array(13).fill(undefined)]),
  };
}
