import { setTimeout as sleep } from 'node:timers/promises';
import { mapConcurrent } from '../harness/index.js';
import { readStored } from '../sale/stored.js';
import { isPlaced } from '../sale/told.js';
import { buy, getsCoupon, grantCoupon, settle } from './concert.js';
import { withProgress } from './progress.js';

/** Two of the counters' checkpoints. What is missing after that is for the audit to report. */
const STORING_MS = 25_000;

/** Takes the whole crowd through each step in turn, and gives what each step cost. */
export async function runFlashSale({ sale, shoppers, client, mysql, concurrency }) {
  const steps = [];
  async function step(name, items, act) {
    const measure = async () => ({
      requests: client.answers.length,
      statements: await mysql.status('Questions'),
      ms: performance.now(),
    });
    const before = await measure();
    let done = 0;
    await withProgress(name, items.length, (setDone) =>
      mapConcurrent(items, concurrency, (item) => act(item).then(() => setDone(++done))),
    );
    const after = await measure();
    const cost = Object.keys(after).map((key) => [key, after[key] - before[key]]);
    steps.push({ name, ...Object.fromEntries(cost) });
  }

  await step('Viewing', shoppers, (shopper) => sale.read(sale.path).then(() => sale.view(shopper)));
  await step('Reserving', shoppers, (shopper) => sale.reserve(shopper));
  const couponIds = new Map();
  await step('Granting coupons', shoppers.filter(getsCoupon), async (shopper) => {
    couponIds.set(shopper, await grantCoupon(sale, shopper));
  });
  const buyers = [];
  await step('Racing for the seats', shoppers, async (shopper) => {
    const order = await buy(sale, shopper, couponIds.get(shopper));
    if (isPlaced(order)) buyers.push({ shopper, order });
  });
  await step('Paying or cancelling', buyers, ({ shopper, order }) => settle(sale, shopper, order));
  return steps;
}

/** Reads MySQL once the last reservations have been drained and the views checkpointed. */
export function awaitStored(mysql, told) {
  const total = told.views.acknowledged + told.reservations.accepted.size;
  const deadline = performance.now() + STORING_MS;
  return withProgress('Reaching MySQL', total, async (setDone) => {
    for (;;) {
      const stored = await readStored(mysql, told);
      const done = stored.views + stored.reservations.length;
      setDone(done);
      if (done >= total || performance.now() > deadline) return stored;
      await sleep(200);
    }
  });
}
