import { listPagesOf, me, skewedReadsOf, stockOfPage } from '../browsing-workloads.js';
import { Catalogue } from '../catalogue.js';
import { coldOrders, spreadOrders } from '../checkout-workloads.js';
import { flat, megabytes, underMemoryLimit, whole } from '../report/targets.js';
import { BREAKWATER } from '../rig.js';
import { Sale } from '../sale/sale.js';
import { growth } from '../statistics.js';
import { orders, reservations, soldOut, views } from '../workloads.js';

const VISITS_AT_ONCE = 256;
/** They share the instance with three other kinds of order. */
const COLD_ORDERS_PER_SECOND = 10_000;

/** A new instance under each kind of load, without a pause. */
export async function memory(rig, { soak: seconds, products, progress }) {
  const catalogue = new Catalogue(products);
  const sale = new Sale(catalogue);
  const cold = coldOrders(COLD_ORDERS_PER_SECOND);
  await rig.seedFor([sale, cold], seconds);
  // Enough products that the longest soak repeats no reservation.
  const reserving = {
    ...reservations,
    requests: () => ({ ...reservations.requests(rig), ids: catalogue.lastId }),
  };
  const together =
    (...workloads) =>
    (instance) =>
      rig.runTogether(instance, workloads, { seconds });
  const browsing = [skewedReadsOf(catalogue), listPagesOf(catalogue), stockOfPage, me];
  const soaks = {
    [sale.title]: (instance) => sale.run(rig, instance, [{ connections: VISITS_AT_ONCE, seconds }]),
    'Skewed reads, lists, stock and `/v1/me`': together(...browsing),
    'Orders: hot, spread, cold and sold out': together(orders, spreadOrders, cold, soldOut),
    'Reservations and views': together(reserving, views),
  };

  const targets = [];
  const rows = [];
  let peak = 0;
  for (const [title, soak] of Object.entries(soaks)) {
    const { result: runs, samples } = await rig.with(BREAKWATER, (instance) =>
      rig.watchMemory(instance, soak(instance)),
    );
    const total = (name) => runs.reduce((sum, run) => sum + run[name], 0);
    const most = Math.max(...runs.map((run) => run.peakMegabytes));
    const trend = growth(samples);
    peak = Math.max(peak, most);
    targets.push(flat(`${title}, middle third → last third`, trend));
    rows.push({
      Work: title,
      Completed: whole(total('succeeded')),
      Failed: whole(total('failed')),
      'Middle third (MB)': whole(trend.before),
      'Last third (MB)': whole(trend.after),
      'Peak (MB)': whole(most),
    });
    progress(`${title}: ${megabytes(most)}`);
  }
  return {
    targets: [underMemoryLimit('Memory, at most', peak), ...targets],
    tables: [rows],
    caption: `${seconds} s of each.`,
  };
}
