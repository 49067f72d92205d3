import { setTimeout as sleep } from 'node:timers/promises';
import { createProduct, createShoppers, latch, mapConcurrent } from '../harness/index.js';
import { audit, auditAnswers, auditPoints } from '../sale/audit.js';
import { Client } from '../sale/client.js';
import { openSale } from '../sale/open-sale.js';
import { readLedger, readStored } from '../sale/stored.js';
import { victimOf } from './faults.js';
import { auditLine } from './line/audit.js';
import { LineRun } from './line/line-run.js';
import { openLine } from './line/line-sale.js';
import { startPings } from './pings.js';
import { Poster } from './poster.js';
import { auditFreshness, auditPromptness } from './promises.js';
import { awaitRecovery, shutDown } from './recovery.js';
import { visit } from './visit.js';

/** Of three instances, one then always reaches whichever servers are up. */
const FAULTS_AT_ONCE = 2;
const EARLY_ARRIVALS_MS = 300;
const BEFORE_RUSH_MS = 450;
/** Shoppers go on arriving through the recovery. */
const AFTER_FAULT_MS = 500;

/** One seed's run: a sale for each fault and a line through them all, then the recovery, then the audit. */
export class Drill {
  #fleet;
  #client;
  #poster;
  #users;
  /** From each process or link that is out of order to its cure. */
  #active = new Map();
  #visits = [];
  #faults = [];
  #failures = [];

  /** @param {import('./fleet.js').Fleet} fleet */
  constructor(fleet) {
    this.#fleet = fleet;
    this.#client = new Client(fleet.members);
  }

  async run({ rounds, line: linePlan }) {
    const sales = await this.#setUp(rounds);
    const stopPings = startPings(this.#fleet.members);
    const lineSale = await openLine(this.#client, linePlan.terms);
    const lineRun = new LineRun(lineSale, linePlan, this.#fleet.mysql);
    lineRun.start(this.#users);
    await sleep(linePlan.headStartMs);
    for (const [index, round] of rounds.entries()) {
      await this.#play(round, sales[index], index === 0 ? lineRun.cue() : undefined);
    }
    await Promise.all(this.#active.values());
    const [line] = await Promise.all([lineRun.finish(), ...this.#visits]);
    const pings = await stopPings();
    const unrecovered = await awaitRecovery(this.#fleet, sales);
    const crashes = await shutDown(this.#fleet);

    const { answers } = this.#client;
    const faults = this.#faults;
    for (const fault of faults) {
      fault.stored = await readStored(this.#fleet.mysql, fault.told);
    }
    const violations = [
      ...faults.flatMap(({ told, stored }) => audit(told, stored)),
      ...auditPoints([...faults, line], await readLedger(this.#fleet.mysql)),
      ...auditLine(line.told, line.stored),
      ...auditAnswers(answers),
      ...auditPromptness(answers, faults, pings),
      ...auditFreshness(this.#poster, faults),
      ...this.#failures,
      ...unrecovered,
      ...crashes,
    ];
    return { faults, line, answers, pings, violations };
  }

  async #setUp(rounds) {
    const { members } = this.#fleet;
    const [{ api }] = members;
    this.#users = await createShoppers(api, rounds[0].crowd.length);
    this.#poster = new Poster(this.#client, (await createProduct(api)).id);
    const sales = await Promise.all(rounds.map(({ terms }) => openSale(this.#client, terms)));
    // Shoppers who are already browsing have their sessions cached, and can reserve without MySQL.
    await mapConcurrent(this.#users, 50, ({ token }) =>
      Promise.all(members.map((member) => member.api.get('/v1/me', { token }))),
    );
    return sales;
  }

  /** The rush, and so the fault, also waits for `cue`. */
  async #play({ fault, lengthMs, leadMs, gapMs, crowd }, sale, cue) {
    const victim = victimOf(this.#fleet, fault);
    while (this.#active.has(victim) || this.#active.size >= FAULTS_AT_ONCE) {
      await Promise.race(this.#active.values());
    }
    const rush = latch();
    const scene = { sale, poster: this.#poster, rush: rush.opened };
    for (const [index, habits] of crowd.entries()) {
      const arrival = habits.waitsAt
        ? sleep(habits.arrival * EARLY_ARRIVALS_MS)
        : rush.opened.then(() => sleep(habits.arrival * (lengthMs + AFTER_FAULT_MS)));
      this.#visits.push(arrival.then(() => visit(scene, this.#users[index], habits)));
    }
    await Promise.all([sleep(BEFORE_RUSH_MS), cue]);
    rush.open();
    await sleep(leadMs);
    const cured = this.#inflict(fault, victim, lengthMs, sale.told);
    this.#active.set(
      victim,
      cured.finally(() => this.#active.delete(victim)),
    );
    await sleep(gapMs);
  }

  async #inflict({ strike, ...fault }, victim, lengthMs, told) {
    const record = { ...fault, told, inFlight: this.#client.inFlight, from: performance.now() };
    this.#faults.push(record);
    try {
      if (victim.running === false) throw victim.failure('had exited by itself');
      const cure = await strike(victim, this.#fleet.members[fault.instance]);
      await sleep(lengthMs);
      await cure();
    } catch (error) {
      this.#failures.push({ kind: 'crash', productId: told.productId, detail: error.message });
    }
    record.to = performance.now();
  }
}
