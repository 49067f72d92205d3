import { REFUND_STYLES } from './refund-styles.js';
import { VARIANTS } from './terms.js';

const FATES = ['pay', 'pay', 'pay', 'pay', 'cancel', 'cancel', 'both', 'leave'];
/** The moments of a visit at which a shopper can wait for the fault. */
const STAGES = ['browse', 'reserve', 'order', 'settle'];
/** The last is above any subtotal. */
const COUPON_CENTS = [100, 100, 1_001, 50_000];
/** The extra product's place among a sale's wares. */
const EXTRA = VARIANTS.length;

/** All that one shopper will do in one sale. */
export function drawHabits(random) {
  const isEarly = random.chance(0.6);
  const couponCents = random.chance(0.25) ? random.pick(COUPON_CENTS) : 0;
  const points = random.chance(0.2) ? random.between(200, 900) : 0;
  // Both orders are sent at once, with the same coupon and the same points.
  const ordersTwice = random.chance(couponCents || points ? 0.4 : 0.1);
  return {
    /** An early shopper goes as far as this stage, and joins the rush that the fault lands in. */
    waitsAt: isEarly ? random.pick(STAGES) : undefined,
    arrival: random.fraction(),
    /** Some hang up while the server is still at work, and try again elsewhere. */
    patienceMs: random.chance(0.3) ? random.between(300, 1_500) : undefined,
    waitMs: random.chance(0.1) ? 1_000 : 0,
    baskets: Array.from({ length: ordersTwice ? 2 : 1 }, () => drawBasket(random)),
    couponCents,
    points,
    clicksTwice: random.chance(0.15),
    fate: random.pick(FATES),
    refundStyle: random.chance(0.4) ? random.pick(Object.keys(REFUND_STYLES)) : undefined,
    refundRestocks: random.chance(0.7),
    errand: random.pick(['edit', 'edit', 'restock', ...Array(13).fill(undefined)]),
  };
}

/** Each line has its product's place among the sale's wares, since the ids are not known yet. */
function drawBasket(random) {
  const [one, another] = random.shuffled([...VARIANTS.keys()]);
  const wares = random.pick([
    [one],
    [one],
    [EXTRA],
    [EXTRA],
    [one, EXTRA],
    [EXTRA, one],
    [one, another],
    [one, EXTRA, one],
  ]);
  return wares.map((ware) => ({ ware, quantity: random.pick([1, 1, 2]) }));
}
