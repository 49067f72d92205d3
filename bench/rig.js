import { setTimeout as sleep } from 'node:timers/promises';
import {
  latch,
  startAll,
  startInstance,
  startMysql,
  startRedis,
  stopAll,
  until,
} from '../scripts/harness/index.js';
import { keepOnFirstCore } from './cores.js';
import { sendEach } from './load/connection.js';
import { runWrk } from './load/wrk.js';
import { CATALOGUE, seed } from './seed.js';
import { seedShoppers, tokenOf } from './shoppers.js';
import { costsOf, PROBE, usageOf } from './usage.js';

export const BREAKWATER = 'Breakwater';
export const BASELINE = 'Baseline';
export const FASTIFY = 'Fastify alone';
export const SOCKET = 'Bare socket';

const ENTRIES = {
  [BREAKWATER]: 'dist/main.js',
  [BASELINE]: 'bench/contenders/baseline.js',
  [FASTIFY]: 'bench/contenders/fastify.js',
  [SOCKET]: 'bench/contenders/socket.js',
};
const MYSQL_SIZES = [
  '--innodb-buffer-pool-size=1G',
  // MariaDB knows only the first, and on MySQL the second wins.
  '--loose-innodb-log-file-size=256M',
  '--loose-innodb-redo-log-capacity=256M',
];
/** Unsets what the harness changes for tests. */
const DEFAULT_SETTINGS = { RATE_LIMIT: undefined, PUBLIC_PROFILES: undefined };
/** They write in turn, so each stays within 300 writes a minute at up to 50,000 a second. */
const SHOPPERS = 10_000;
const SAMPLE_MS = 500;

/** Durable servers with a catalogue and signed-in shoppers, for any contender to run on. */
export class Rig {
  /** @type {string[]} */
  tokens = [];
  #started = [];
  #nextNumbers = new Map();

  /** @param {{ shoppers?: number }} [options] In whole thousands. Their ids start at 1. */
  async open({ shoppers = SHOPPERS } = {}) {
    const starting = [startMysql({ args: MYSQL_SIZES }), startRedis()];
    [this.mysql, this.redis] = (await startAll(starting)).map((server) => this.own(server));
    // Its first start makes the tables.
    await this.with(BREAKWATER, () => {});
    await seedShoppers(this, { after: 0, upTo: shoppers });
    this.tokens = Array.from({ length: shoppers }, (_, index) => tokenOf(index + 1));
    await seed(this.mysql, ['products', 'stock'], { upTo: CATALOGUE });
    return this;
  }

  /** Has something stopped with the rig. */
  own(started) {
    this.#started.push(started);
    return started;
  }

  stop() {
    return stopAll(this.#started.splice(0));
  }

  /** Runs `work` on a new process of the contender. None is left to take CPU from the next. */
  async with(contender, work, { mysql = this.mysql, nodeArgs = [] } = {}) {
    const start = performance.now();
    const instance = await startInstance({
      mysql,
      redis: this.redis,
      entry: ENTRIES[contender],
      env: DEFAULT_SETTINGS,
      nodeArgs: ['--import', PROBE, ...nodeArgs],
    });
    Object.assign(this.own(instance), { contender, startUpMs: performance.now() - start });
    try {
      const result = await work(instance);
      await instance.terminate();
      return result;
    } finally {
      await instance.stop();
    }
  }

  /** Adds the rows that each workload needs for `seconds` of load. No instance may be running. */
  async seedFor(workloads, seconds) {
    for (const workload of workloads) {
      await workload.seed?.(this, { firstNumber: this.#nextNumbers.get(workload) ?? 0, seconds });
    }
  }

  /** Samples an instance's resident megabytes until `work` ends. */
  async watchMemory(instance, work) {
    const samples = [];
    const ended = Promise.allSettled([work]);
    do samples.push((await usageOf(instance)).megabytes);
    while (!(await Promise.race([ended, sleep(SAMPLE_MS)])));
    return { result: await work, samples };
  }

  /**
   * One run, which fails unless exactly what was accepted has been stored.
   * @param {import('./workloads.js').Workload} workload
   */
  async run(instance, workload, { seconds, warmUp = 0, whenReady = async () => {} }) {
    keepOnFirstCore(instance.pid);
    if (warmUp > 0) await this.#warm(instance, workload, warmUp);
    // The numbers go on from run to run, so that no write is ever a repeat.
    const firstNumber = this.#nextNumbers.get(workload) ?? 0;
    await workload.prepare?.(this, { firstNumber, seconds });
    const stored = () => workload.stored?.(this, instance);
    const storedBefore = await stored();
    const requests = workload.requests(this);
    const release = await workload.hold?.(this);
    const before = await this.spent(instance);
    await whenReady();
    const sending = runWrk(instance.url, requests, { seconds, firstNumber });
    const { nextNumber, ...run } = await sending.finally(release);
    const answeredAt = performance.now();
    const after = await this.spent(instance);
    this.#nextNumbers.set(workload, nextNumber);

    if (run.succeeded === 0) throw instance.failure(`had no success in "${workload.title}"`);
    if (workload.stored) {
      const accepted = requests.refusal ? 0 : run.succeeded;
      await assertStored(accepted, async () => (await stored()) - storedBefore);
    }
    return {
      ...run,
      // A buffer that falls behind would otherwise pass for speed.
      storedAfterMs: performance.now() - answeredAt,
      ...costsOf(run, before, after),
    };
  }

  /**
   * A run of each workload, all starting at one moment, so that none has the instance to itself.
   * The CPU, statements and commands of each run include those of the others.
   */
  async runTogether(instance, workloads, { seconds, warmUp = 0 }) {
    if (warmUp > 0) {
      await this.loadSessions(instance);
      await this.runTogether(instance, workloads, { seconds: warmUp });
    }
    const allReady = latch();
    let preparing = workloads.length;
    const whenReady = () => {
      if (--preparing === 0) allReady.open();
      return allReady.opened;
    };
    return Promise.all(workloads.map((one) => this.run(instance, one, { seconds, whenReady })));
  }

  async #warm(instance, workload, seconds) {
    if (workload.requests(this).tokens) await this.loadSessions(instance);
    await workload.warm?.(this, instance, seconds);
    await this.run(instance, workload, { seconds });
  }

  /** Brings the shoppers' sessions into Breakwater's memory. The baseline keeps none there. */
  async loadSessions(instance) {
    if (instance.contender !== BREAKWATER || instance.hasSessions) return;
    instance.hasSessions = true;
    const asking = (token) => ({ line: 'GET /v1/me', headers: [`Authorization: Bearer ${token}`] });
    await sendEach(instance.url, this.tokens.map(asking), { connections: 128 });
  }

  /** What the instance and the servers have used so far. */
  async spent(instance) {
    const stats = await this.redis.call('INFO', 'stats');
    return {
      ...(await usageOf(instance)),
      statements: await this.mysql.status('Questions'),
      commands: Number(/total_commands_processed:(\d+)/.exec(stats)[1]),
    };
  }
}

/** Gives buffered writes time to arrive. */
export async function assertStored(accepted, countStored, { timeout = 120_000 } = {}) {
  let stored;
  const hasArrived = async () => (stored = await countStored()) >= accepted;
  await until(hasArrived, { timeout, interval: 100 }).catch(() => {});
  if (stored !== accepted) throw new Error(`${accepted} were accepted, but ${stored} are stored.`);
}
