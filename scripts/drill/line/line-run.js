import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../harness/index.js';
import { auditLine } from './audit.js';
import { enter } from './entrant.js';
import { readLine } from './stored.js';

/** What has not happened by then is for the audit to report. */
const PATIENCE_MS = 30_000;
/** For a turn that lapsed to be released, and its units to be offered again. */
const HANDOVER_MS = 1_000;
/** Conditions on the line's row. Joining needs none, since it begins at once. */
const CUES = { draw: "phase <> 'gathering'", serving: 'served > 0' };

const waitFor = (check, interval) =>
  until(check, { timeout: PATIENCE_MS, interval }).catch(() => {});

/** A seed's line, which runs beside its sales and through all of its faults. */
export class LineRun {
  #sale;
  #plan;
  #mysql;
  #visits;
  #isOver = false;

  constructor(sale, plan, mysql) {
    this.#sale = sale;
    this.#plan = plan;
    this.#mysql = mysql;
  }

  start(users) {
    const [sale, { terms, crowd, restocks }] = [this.#sale, this.#plan];
    const reach = (ms) => sleepUntil(sale.told.opensAt - terms.opensInMs + ms);
    const scene = { sale, reach, isOver: () => this.#isOver };
    this.#visits = [
      ...crowd.map((habits, index) => enter(scene, users[index], habits)),
      ...restocks.map(({ ware, delta, atMs }) =>
        reach(atMs).then(() => sale.restock(sale.wares[ware].id, delta, ware)),
      ),
    ];
  }

  /** Resolves when the line is at the stage that the first fault is aimed at. */
  async cue() {
    const condition = CUES[this.#plan.aim];
    if (!condition) return;
    const sql = `SELECT 1 FROM sale_lines WHERE product_id = ${this.#sale.id} AND ${condition}`;
    await waitFor(async () => (await this.#mysql.query(sql)).length > 0, 10);
  }

  /** Call it once the faults are over. The entrants stay until a first turn has had time to lapse. */
  async finish() {
    const { told } = this.#sale;
    let stored;
    const read = async () => (stored = await readLine(this.#mysql, told));

    await waitFor(async () => (await read()).orders.length > 0, 100);
    const holdMs = this.#plan.terms.parent.holdSeconds * 1000;
    await sleepUntil((stored?.orders[0]?.placedAt ?? 0) + holdMs + HANDOVER_MS);
    this.#isOver = true;
    await Promise.all(this.#visits);

    // Holds go on lapsing, so the audit takes the first moment at which the line has nothing to do.
    await waitFor(async () => {
      await this.#sale.readProgress();
      return !auditLine(told, await read()).some(({ kind }) => ['lost', 'unserved'].includes(kind));
    }, 100);
    return { aim: this.#plan.aim, told, stored: stored ?? (await read()) };
  }
}

const sleepUntil = (moment) => sleep(Math.max(0, moment - performance.now()));
