import { setTimeout as sleep } from 'node:timers/promises';
import { mapConcurrent } from '../harness/index.js';
import { Client } from '../sale/client.js';
import { isPlaced } from '../sale/told.js';
import { buy, getsCoupon, grantCoupon, openConcert, settle } from './concert.js';
import { withProgress } from './progress.js';

const NAMES = ['Sea Shanties', 'Brass at Dusk', 'Spring Tide', 'The Foghorns', 'Last Ferry'];
const SHOPPERS_PER_SALE = 2_000;
const SHOPPERS_AT_ONCE = 100;
/** Enough to last most of the sale, and still run out. */
const SEATS_PER_SHOPPER = 0.6;
const SWELL_MS = 20_000;

/** Between half a second and two, so that the charts show waves. */
const pause = () => sleep(1_250 + 750 * Math.sin((2 * Math.PI * performance.now()) / SWELL_MS));

/** Runs one unhurried sale after another. They are not audited, since an operator may step in. */
export async function keepSelling({ instances, shoppers, minutes }) {
  const endsAt = performance.now() + minutes * 60_000;
  const crowd = shoppers.slice(0, SHOPPERS_PER_SALE);
  for (let round = 0; performance.now() < endsAt; round++) {
    const name = NAMES[round % NAMES.length];
    const seats = Math.ceil(crowd.length * SEATS_PER_SHOPPER);
    const sale = await openConcert(new Client(instances), name, seats);
    let done = 0;
    await withProgress(name, crowd.length, (setDone) =>
      mapConcurrent(crowd, SHOPPERS_AT_ONCE, async (shopper) => {
        if (performance.now() > endsAt) return;
        await visit(sale, shopper);
        setDone(++done);
      }),
    );
  }
}

async function visit(sale, shopper) {
  await sleep(Math.random() * 1_000);
  await sale.read('/v1/me/home', { as: shopper });
  await sale.read(sale.path);
  await sale.view(shopper);
  await sale.reserve(shopper);
  await pause();
  await sale.read(`/v1/stock?productIds=${sale.id}`);
  const couponId = getsCoupon(shopper) ? await grantCoupon(sale, shopper) : null;
  const order = await buy(sale, shopper, couponId);
  await pause();
  if (isPlaced(order)) await settle(sale, shopper, order);
}
