import { Random } from '../../scripts/drill/random.js';
import { keepOnFirstCore, whileOnLastCore } from '../cores.js';
import { runVisits } from '../load/visits.js';
import { assertStored } from '../rig.js';
import { Newcomers } from '../shoppers.js';
import { costsOf } from '../usage.js';
import { countViews } from '../workloads.js';
import { HOT_PRODUCT, visitsTo } from './visit.js';

/** More than any contender completes. A run that used up its shoppers would show failed visits. */
const VISITS_PER_SECOND = 3_000;
const AFTER_USER_ID = 20_000_000;

/** The whole sale. Every visit is by a new shopper, and makes the choices that its number seeds. */
export class Sale {
  title = 'The whole sale';
  #shoppers = new Newcomers(AFTER_USER_ID);
  #visits = 0;
  #catalogue;
  #visit;

  /** @param {import('../catalogue.js').Catalogue} catalogue */
  constructor(catalogue) {
    this.#catalogue = catalogue;
    this.#visit = visitsTo(catalogue);
  }

  /** Adds what `seconds` of visits need. No instance may be running. */
  async seed(rig, { seconds }) {
    await this.#catalogue.seed(rig);
    await this.#shoppers.seed(rig, this.#visits + seconds * VISITS_PER_SECOND);
  }

  /**
   * A run for each load. It fails unless exactly what they had accepted is then stored.
   * @param {import('../rig.js').Rig} rig
   * @param {{ connections: number, seconds: number }[]} loads
   */
  async run(rig, instance, loads, { warmUp = 0 } = {}) {
    keepOnFirstCore(instance.pid);
    if (warmUp > 0) await this.#catalogue.warm(instance);
    const warming = warmUp > 0 ? [{ ...loads.at(-1), seconds: warmUp }] : [];
    const counts = storedCounts(rig, instance);
    const before = {};
    for (const [name, count] of Object.entries(counts)) before[name] = await count();

    const runs = [];
    for (const load of [...warming, ...loads]) runs.push(await this.#runOne(rig, instance, load));

    for (const [name, count] of Object.entries(counts)) {
      const accepted = runs.reduce((sum, run) => sum + (run.accepted[name] ?? 0), 0);
      await assertStored(accepted, async () => (await count()) - before[name]);
    }
    return runs.slice(warming.length).map((run) => run.figures);
  }

  async #runOne(rig, instance, load) {
    const nextVisit = () => {
      const random = new Random(++this.#visits);
      return this.#visit(AFTER_USER_ID + this.#visits, () => random.fraction());
    };
    const before = await rig.spent(instance);
    const { accepted, failures, requests, ...run } = await whileOnLastCore(() =>
      runVisits(instance.url, nextVisit, load),
    );
    if (run.succeeded === 0) throw instance.failure(`completed no visit. ${failures[0]}`);
    const costs = costsOf(run, before, await rig.spent(instance));
    const figures = { ...run, ...costs, connections: load.connections, failed: failures.length };
    return { accepted, figures: { ...figures, requests: requests / run.succeeded } };
  }
}

/** By the names in a step's `adds`. */
function storedCounts(rig, instance) {
  const select = async (sql) => Number((await rig.mysql.query(sql))[0].n);
  const ofShoppers = `user_id > ${AFTER_USER_ID}`;
  // Only the sale orders its hot product, so that product's stock must match its orders.
  const orders = async (statuses, units) => {
    const counted = `SELECT COUNT(*) AS n FROM orders WHERE ${ofShoppers} AND status IN (${statuses})`;
    const surplus = await select(
      `SELECT ${units} - (${counted} AND product_id = ${HOT_PRODUCT}) AS n
       FROM stock WHERE product_id = ${HOT_PRODUCT}`,
    );
    if (surplus !== 0) throw new Error(`The hot product's ${units} is out by ${surplus}.`);
    return select(counted);
  };
  return {
    orders: () => orders("'held', 'confirmed'", 'held + sold'),
    payments: () => orders("'confirmed'", 'sold'),
    reservations: () => select(`SELECT COUNT(*) AS n FROM reservations WHERE ${ofShoppers}`),
    hotViews: () => countViews(HOT_PRODUCT, rig, instance),
  };
}
