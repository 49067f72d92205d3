import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { type RedisConnection, RedisConnections } from '../../redis/index.js';
import { type Eviction, split } from './eviction.js';
import { LOCAL_LEASE_MS } from './local-lease.js';
import { ACKNOWLEDGED, APPEND, DEREGISTER, HEARTBEAT, REGISTER } from './log-scripts.js';

const ENTRIES_PER_READ = 200;
const READ_TIMEOUT_MS = 1_000;
const LONGEST_POLL_MS = 20;

export interface LogPosition {
  readonly epoch: string;
  readonly sequence: number;
}

/** The Redis stream that tells every instance what to evict, and the registry of its readers. */
@Injectable()
export class InvalidationLog {
  private readonly instance = randomUUID();
  private readonly redis: RedisConnection;
  private opened: RedisConnection | undefined;
  private readonly keys: readonly [registry: string, stream: string];
  /**
   * The offset from `performance.now()` to Redis's clock. It is a little too small, by the time
   * that the reply took to arrive, which only makes a heartbeat look older.
   */
  private toRedisTime = -Infinity;
  private asking: Promise<[string, number] | undefined> | undefined;

  constructor(private readonly connections: RedisConnections) {
    this.redis = connections.cache;
    this.keys = [this.redis.key('cache:{log}:registry'), this.redis.key('cache:{log}:stream')];
  }

  /** The reader's own connection, which an app with no cache never opens. */
  private get blocking(): RedisConnection {
    return (this.opened ??= this.connections.dedicated(this.redis));
  }

  get firstAttempt(): Promise<void> {
    return this.blocking.firstAttempt;
  }

  /** On Cluster every master must be up, since entries on one that is down cannot be evicted. */
  get isReachable(): boolean {
    return this.redis.isUp && this.blocking.client.status === 'ready';
  }

  async append(evictions: readonly Eviction[]): Promise<LogPosition> {
    const entries = evictions.flatMap(split).map((eviction) => JSON.stringify(eviction));
    const [epoch, sequence] = await this.redis.script(APPEND, this.keys, entries);
    return { epoch, sequence };
  }

  /**
   * Resolves once every instance has applied the log up to `position`, or its L1 lease has expired.
   * Never rejects.
   */
  async acknowledged({ epoch, sequence }: LogPosition): Promise<void> {
    const leasesEnd = performance.now() + LOCAL_LEASE_MS;
    for (let polls = 0; performance.now() < leasesEnd; polls++) {
      const reply = await this.askHowFar();
      if (reply?.[0] === epoch && reply[1] >= sequence) return;
      // An idle instance needs two round trips to acknowledge, so the first polls follow each other
      // with no pause.
      if (polls >= 2) await sleep(Math.min(polls - 1, LONGEST_POLL_MS));
    }
  }

  /** Renews this instance's lease, acknowledges what it has applied, and returns the log's end. */
  async register(applied: LogPosition, follower: string) {
    const args = [this.instance, applied.epoch, applied.sequence, follower];
    const [epoch, sequence, now, heartbeat] = await this.blocking.script(REGISTER, this.keys, args);
    this.toRedisTime = now - performance.now();
    return { end: { epoch, sequence }, heartbeatAgeMs: now - Number(heartbeat ?? -Infinity) };
  }

  /** The entries that follow `sequence`, after waiting up to `blockMs` for one. */
  async readAfter(sequence: number, blockMs?: number) {
    const from = ['STREAMS', this.keys[1], sequence] as const;
    const reply = await this.blocking.run(
      (client) =>
        blockMs
          ? client.xread('COUNT', ENTRIES_PER_READ, 'BLOCK', blockMs, ...from)
          : client.xread('COUNT', ENTRIES_PER_READ, ...from),
      { timeoutMs: READ_TIMEOUT_MS + (blockMs ?? 0) },
    );
    return (reply?.[0]?.[1] ?? []).map(([id, [, entry = '']]) => ({
      sequence: Number.parseInt(id),
      eviction: JSON.parse(entry) as Eviction,
    }));
  }

  /**
   * Tells the other instances that the binlog was fully applied at `upToDateAt`. The sender works
   * out the time, so that a heartbeat that is delayed on its way does not pass for a recent one.
   */
  async heartbeat(follower: string, upToDateAt: number): Promise<void> {
    const at = Math.floor(upToDateAt + this.toRedisTime);
    const ageMs = Math.ceil(performance.now() - upToDateAt);
    if (at > 0) await this.redis.script(HEARTBEAT, this.keys, [follower, at, ageMs]);
  }

  /**
   * Removes this instance from the registry, so that writers stop waiting for it. It must have
   * stopped answering from L1.
   */
  async leave(): Promise<void> {
    this.blocking.close();
    if (this.redis.isUp) await this.redis.script(DEREGISTER, this.keys, [this.instance]);
  }

  /**
   * Asks how far all instances have applied the log. Concurrent writers share one call, since an
   * answer that is outdated or missing only makes them poll again.
   */
  private askHowFar() {
    return (this.asking ??= this.redis
      .script(ACKNOWLEDGED, this.keys)
      .catch(() => undefined)
      .finally(() => (this.asking = undefined)));
  }
}
