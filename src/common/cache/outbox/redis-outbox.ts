import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Shutdown } from '../../lifecycle/index.js';
import { chunks } from '../../lists/index.js';
import { type RedisConnection, RedisConnections } from '../../redis/index.js';
import type { OpenTransaction } from '../../transactions/index.js';
import type { Eviction } from '../invalidation/eviction.js';
import { RedisFailures } from '../invalidation/redis-failures.js';
import { dueTimes, Outbox, type OutboxPage, type SweepScope } from './outbox.js';
import { OutboxEntries } from './outbox-entries.js';
import { READ, REMOVE_UNCHANGED } from './outbox-scripts.js';
import { OutboxUpdates } from './outbox-updates.js';

const PAGE = 250;
/**
 * A provisional entry that has fallen due is evicted by every sweep for this long. Its writer may
 * only be cut off from Redis, or a statement that it sent before it died may have yet to commit.
 */
const REPEAT_MS = 5_000;
/** Changes that wait for Redis, past which they are replaced by evictions of whole caches. */
const LONGEST_BACKLOG = 10_000;
/** Each is renewed four times a second, so further writes share an entry for their whole cache. */
const MOST_HELD = 200;
const MOST_COUNTED = 10_000;

/**
 * The outbox for `dataSource: false`. It cannot commit together with a write, so a provisional
 * entry is stored before the write runs, and is put off for as long as the writer is alive.
 */
@Injectable()
export class RedisOutbox extends Outbox {
  private readonly redis: RedisConnection;
  private readonly key: string;
  private readonly entries = new OutboxEntries();
  private readonly updates: OutboxUpdates;

  constructor(
    connections: RedisConnections,
    private readonly failures: RedisFailures,
    shutdown: Shutdown,
  ) {
    super();
    const closed = new AbortController();
    this.redis = connections.cache;
    this.key = this.redis.key('cache:{log}:outbox');
    this.updates = new OutboxUpdates(this.redis, this.key, closed.signal);
    shutdown.on('finish', async () => {
      // A write that outlasted the connection could not evict.
      while (this.updates.heldCount > 0 && !closed.signal.aborted) await sleep(10);
    });
    shutdown.on('leave', () => this.updates.flush());
    shutdown.on('close', () => closed.abort());
  }

  get isReachable(): boolean {
    return this.redis.isUp;
  }

  expect(transaction: OpenTransaction, eviction: Eviction): Promise<void> {
    const covering = this.updates.heldCount < MOST_HELD ? eviction : { cache: eviction.cache };
    const provisional = this.entries.encode(covering, true);
    this.updates.hold(provisional);
    // `NoTransactions` runs this hook after the evictions, whether or not the write threw.
    transaction.afterCommit(() => Promise.resolve(this.updates.release(provisional)));
    return this.failures.retryBriefly(() => this.failures.watch(this.updates.flush()));
  }

  /** It does not wait for Redis, since the provisional entry stays until these are stored. */
  add(evictions: readonly Eviction[], delayMs: number): Promise<void> {
    for (const eviction of evictions) {
      for (const delay of dueTimes(delayMs)) this.updates.add(this.entries.encode(eviction), delay);
    }
    if (this.updates.backlog > LONGEST_BACKLOG && !this.redis.isUp) this.shortenBacklog();
    return Promise.resolve();
  }

  retry(evictions: readonly Eviction[]): Promise<void> {
    return this.add(evictions, 0);
  }

  async *pages(scope: SweepScope): AsyncIterable<OutboxPage> {
    await this.updates.flush();
    for (let lowest = '-inf'; ;) {
      const args = [scope === 'due' ? 0 : 'inf', lowest, PAGE];
      const [now, reply] = await this.redis.script(READ, [this.key], args);
      const read = chunks(reply, 2).map((pair) => ({ pair, ...this.entries.decode(pair[0]!) }));
      if (read.length === 0) return;
      const done = read.filter(({ pair, isProvisional }) => {
        const overdueMs = now - Number(pair[1]);
        return isProvisional ? overdueMs >= REPEAT_MS : overdueMs >= 0 || scope === 'allAsDue';
      });
      yield {
        // A provisional entry that is not due has a writer that is alive, and will evict by itself.
        evictions: read.flatMap(({ eviction, isProvisional, pair }) =>
          isProvisional && Number(pair[1]) > now ? [] : eviction,
        ),
        removeDue: () => this.remove(done.flatMap(({ pair }) => pair)),
      };
      if (read.length <= PAGE) return;
      lowest = `(${reply.at(-1)}`;
    }
  }

  async depthOf(cache: string): Promise<number> {
    const entries = await this.redis.run((client) => client.zrange(this.key, 0, MOST_COUNTED - 1));
    return entries.filter((entry) => this.entries.decode(entry).eviction.cache === cache).length;
  }

  private async remove(entriesAndScores: string[]): Promise<void> {
    if (entriesAndScores.length === 0) return;
    await this.redis.script(REMOVE_UNCHANGED, [this.key], entriesAndScores);
  }

  private shortenBacklog(): void {
    const caches = this.updates
      .takeBacklog()
      .map((text) => this.entries.decode(text).eviction.cache);
    for (const cache of new Set(caches)) this.updates.add(this.entries.encode({ cache }), 0);
  }
}
