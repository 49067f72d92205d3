import { VARIANTS } from '../terms.js';

/**
 * What the seed's first fault is aimed at: the entrants' joining, the draw or the first turns. The
 * first sale is held back by `headStartMs`, so that its shoppers do not wait long for that moment.
 */
const AIMS = [
  { aim: 'joining', opensInMs: 1_000, headStartMs: 0 },
  { aim: 'draw', opensInMs: 700, headStartMs: 1_200 },
  { aim: 'serving', opensInMs: 700, headStartMs: 1_600 },
];
const FATES = ['pay', 'pay', 'pay', 'decline', 'decline', 'lapse', 'lapse', 'withdraw'];
/** Latecomers, withdrawals and restocks are spread over this long, from the opening. */
const SPREAD_MS = 3_500;

/** All that a seed decides about its line. The stock is enough for about a third of the entrants. */
export function drawLine(random, shoppers) {
  const { aim, opensInMs, headStartMs } = random.pick(AIMS);
  const afterOpening = () => opensInMs + random.between(0, SPREAD_MS);
  const units = () => random.between(Math.ceil(shoppers * 0.08), Math.ceil(shoppers * 0.2));
  return {
    aim,
    headStartMs,
    terms: {
      opensInMs,
      parent: { name: 'Sea boots', perUserLimit: 2, holdSeconds: 2 },
      variants: VARIANTS.map((variant) => ({ ...variant, stock: units() })),
    },
    restocks: VARIANTS.map((_, ware) => ({
      ware,
      delta: random.between(1, 3),
      atMs: afterOpening() + 1_000,
    })),
    crowd: Array.from({ length: shoppers }, () => ({
      joinsAtMs: random.chance(0.7) ? random.between(0, opensInMs) : afterOpening(),
      wish: drawWish(random),
      /** The wish of a second join, which must change nothing. */
      secondWish: random.chance(0.3) ? drawWish(random) : undefined,
      ordersPastTheLine: random.chance(0.1),
      withdrawsAtMs: random.chance(0.25) ? random.pick([0, afterOpening()]) : undefined,
      rejoins: random.chance(0.5),
      patienceMs: random.chance(0.2) ? random.between(300, 1_500) : undefined,
      fate: random.pick(FATES),
    })),
  };
}

/** Each line has its variant's index, since the ids are not known yet. */
function drawWish(random) {
  const [one, another] = random.shuffled([...VARIANTS.keys()]);
  const units = (ware, quantity = 1) => ({ ware, quantity });
  return random.pick([[units(one)], [units(one)], [units(one, 2)], [units(one), units(another)]]);
}
