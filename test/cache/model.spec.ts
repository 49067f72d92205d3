import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { defineCache } from '../../src/index.js';
import { latch, stopAll, until, useServers } from '../support/index.js';
import { range, startLinkedNodes } from './probe.js';

const NODES = 3;
const KEYS = 2;
/** What a writer that may not have reached Redis is allowed. */
const LATE_MS = 2_000;
const ROLLED_BACK = -1;

/** Each way of keeping a value. Every step reads or evicts them all. */
const caches = {
  plain: defineCache({ name: 'plain' }),
  packed: defineCache({ name: 'packed', localSize: 1, packedSize: 100 }),
};
const servers = useServers({ topology: 'single' });
let nodes;
let firstId = 0;

beforeAll(async () => {
  await servers.mysql.query('CREATE TABLE versions (id INT PRIMARY KEY, version INT NOT NULL)');
  nodes = await startLinkedNodes(NODES, servers, caches);
});
afterAll(() => stopAll(nodes));

/** By a round trip of each, since an instance may not have noticed a failure yet. */
function untilAllReachRedis() {
  const reaches = (node) => node.settle().then(() => node.health().cache.status === 'up');
  return Promise.all(nodes.map((node) => until(() => reaches(node), { timeout: 30_000 })));
}

/** Runs `work` as one write that evicts the key from every cache. */
function writeAll({ plain, packed }, id, work) {
  return plain.write(id, () => packed.write(id, work));
}

/** Drives the fleet, and keeps the history that each read is checked against. */
class Run {
  private readonly ids = range((firstId += KEYS), KEYS);
  private readonly writes: { id: number; version: number; bindsAt: number }[] = [];
  private readonly reads: Promise<unknown>[] = [];
  private readonly faults: string[] = [];
  private readonly disturbed = new Set<number>();
  private readonly loadGates = new Map<number, ReturnType<typeof latch>>();

  async begin() {
    await untilAllReachRedis();
    await servers.mysql.query('INSERT INTO versions VALUES ?', [this.ids.map((id) => [id, 0])]);
  }

  /** Reads on every instance, beginning with one that will therefore most likely do the load. */
  async read(first, key) {
    for (const index of range(first, NODES)) {
      const reading = Promise.all(
        Object.keys(caches).map((cache) => this.checkedRead(index % NODES, cache, this.ids[key])),
      );
      this.reads.push(reading);
      // A read that is held up stays in flight, across the steps that follow.
      await Promise.race([reading, sleep(15)]);
    }
  }

  async write(index, key) {
    const id = this.ids[key];
    const version = this.writes.length + 1;
    await writeAll(nodes[index], id, () => this.store(index, id, version));
    const bindsAt = performance.now() + (this.disturbed.has(index) ? LATE_MS : 0);
    this.writes.push({ id, version, bindsAt });
    await this.read(version, key);
  }

  async rollBack(index, key) {
    const [id, probe] = [this.ids[key], nodes[index].plain];
    const writing = writeAll(nodes[index], id, async () => {
      await this.store(index, id, ROLLED_BACK);
      throw new Error(`undo ${await probe.read(id, () => this.select(index, id))}`);
    });
    await expect(writing).rejects.toThrow(`undo ${ROLLED_BACK}`);
    await this.read(index, key);
  }

  /** Redis is silent for everyone, so this write is allowed no lateness, although it gives up on it. */
  async writeInPause(index, key, pauseMs) {
    await this.heal();
    await untilAllReachRedis();
    this.disturbed.clear();
    await this.read(0, key);
    await servers.redis.freeze();
    const thawing = sleep(pauseMs).then(() => servers.redis.thaw());
    await this.write(index, key);
    await thawing;
    await this.heal();
    await untilAllReachRedis();
  }

  holdLoads(index) {
    if (!this.loadGates.has(index)) this.loadGates.set(index, latch());
  }

  /** The first instance is spared: the promise needs one that reaches both servers. */
  disturb(index, how: 'holdReplies' | 'stall' | 'cut') {
    if (index === 0) return;
    this.disturbed.add(index);
    nodes[index].redisLink[how]();
  }

  async heal() {
    for (const node of nodes) node.redisLink.heal();
    for (const gate of this.loadGates.values()) gate.open();
    this.loadGates.clear();
    await Promise.all(this.reads);
    for (const key of range(0, KEYS)) await this.read(0, key);
  }

  async end() {
    await this.heal();
    await Promise.all(this.reads);
    expect(this.faults).toEqual([]);
  }

  private async checkedRead(index, cache, id) {
    const began = performance.now();
    const binding = this.writes.filter((write) => write.id === id && write.bindsAt <= began);
    const least = binding.at(-1)?.version ?? 0;
    const seen = await nodes[index][cache].read(id, async () => {
      const version = await this.select(index, id);
      await this.loadGates.get(index)?.opened;
      return version;
    });
    if (!(seen >= least))
      this.faults.push(`Instance ${index} read ${seen} from ${cache} after ${least} was written.`);
  }

  private async select(index, id) {
    return (
      await nodes[index].dataSource.query('SELECT version FROM versions WHERE id = ?', [id])
    )[0].version;
  }

  private store(index, id, version) {
    return nodes[index].dataSource.query('UPDATE versions SET version = ? WHERE id = ?', [
      version,
      id,
    ]);
  }
}

const node = fc.nat(NODES - 1);
const key = fc.nat(KEYS - 1);
const step = (weight, name, ...args: fc.Arbitrary<unknown>[]) => ({
  weight,
  arbitrary: fc.tuple(fc.constant(name), ...args),
});
const steps = fc.array(
  fc.oneof(
    step(4, 'read', node, key),
    step(7, 'write', fc.constant(0), key),
    step(3, 'write', node, key),
    step(1, 'rollBack', node, key),
    step(3, 'holdLoads', node),
    step(1, 'disturb', node, fc.constantFrom('holdReplies', 'stall', 'cut')),
    step(3, 'heal'),
  ),
  { minLength: 12, maxLength: 12 },
);
/** Most end just after a writer has given up, and before the readers have. */
const pauseMs = fc.oneof(
  { weight: 1, arbitrary: fc.integer({ min: 500, max: 2_000 }) },
  { weight: 2, arbitrary: fc.integer({ min: 1_030, max: 1_120 }) },
);
const scripts = fc
  .tuple(steps, step(1, 'writeInPause', node, key, pauseMs).arbitrary, steps)
  .map(([before, pause, after]) => [...before, pause, ...after]);

it('never reads a version older than the last write that returned, nor one that was rolled back', async () => {
  await fc.assert(
    fc.asyncProperty(scripts, async (script) => {
      const run = new Run();
      await run.begin();
      for (const [name, ...args] of script) await run[name](...args);
      await run.end();
    }),
    { seed: 7, numRuns: 8, unbiased: true, endOnFailure: true },
  );
}, 120_000);
