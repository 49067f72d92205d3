import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { perTurn } from '../../lifecycle/index.js';
import { chunks } from '../../lists/index.js';
import { type RedisConnection, RedisConnections } from '../../redis/index.js';
import { RECEIPT, type Receipt } from '../dependencies/receipts.js';
import { slotsOf } from '../tags/slots.js';
import { tagsEvictedBy } from '../tags/tags.js';
import { type Eviction, split } from './eviction.js';
import { LOCAL_LEASE_MS } from './local-lease.js';
import {
  ACKNOWLEDGED,
  APPEND,
  DEREGISTER,
  HEARTBEAT,
  REGISTER,
  TAG_SLOTS,
  VALIDATE,
} from './log-scripts.js';

const ENTRIES_PER_READ = 200;
const READ_TIMEOUT_MS = 1_000;
const LONGEST_POLL_MS = 20;
const STAMPS_PER_SCRIPT = 100;

export interface LogPosition {
  readonly epoch: string;
  readonly sequence: number;
}

interface Validation {
  readonly tags: readonly string[];
  readonly since: LogPosition;
}

const slotsIn = (tags: readonly string[]) =>
  tags.flatMap((tag) => slotsOf(tag, TAG_SLOTS)).join(' ');

/** The Redis stream that tells every instance what to evict, and the registry of its readers. */
@Injectable()
export class InvalidationLog {
  private readonly instance = randomUUID();
  private readonly redis: RedisConnection;
  private opened: RedisConnection | undefined;
  private readonly keys: readonly [registry: string, stream: string, tags: string];
  /**
   * The offset from `performance.now()` to Redis's clock. It is a little too small, by the time
   * that the reply took to arrive, which only makes a heartbeat look older.
   */
  private toRedisTime = -Infinity;
  private asking: Promise<[string, number] | undefined> | undefined;
  private readonly validateAll = perTurn((all: Validation[]) => this.validateNow(all));

  constructor(private readonly connections: RedisConnections) {
    this.redis = connections.cache;
    const key = (name: string) => this.redis.key(`cache:{log}:${name}`);
    this.keys = [key('registry'), key('stream'), key('tags')];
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
    const args = evictions.flatMap(split).flatMap((eviction) => {
      const tags = tagsEvictedBy(eviction);
      return [JSON.stringify(eviction), tags ? slotsIn(tags) : 'all'];
    });
    const [epoch, sequence] = await this.redis.script(APPEND, this.keys, args);
    return { epoch, sequence };
  }

  async sendReceipt(request: string, follower: string, tags: readonly string[]): Promise<void> {
    const receipt: Receipt = { cache: RECEIPT, ids: tags, request, follower };
    await this.redis.script(APPEND, this.keys, [JSON.stringify(receipt), '']);
  }

  /** Returns the log's end, or `undefined` if one of the tags may have been evicted after `since`. */
  async validate(tags: readonly string[], since: LogPosition): Promise<LogPosition | undefined> {
    const validation = { tags, since };
    return (await this.validateAll([validation])).get(validation);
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
  async register(applied: LogPosition) {
    const args = [this.instance, applied.epoch, applied.sequence];
    const [epoch, sequence, now, heartbeats] = await this.blocking.script(
      REGISTER,
      this.keys,
      args,
    );
    this.toRedisTime = now - performance.now();
    const heartbeatAges = new Map(heartbeats.map(([follower, at]) => [follower, now - Number(at)]));
    return { end: { epoch, sequence }, heartbeatAges };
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

  private async validateNow(all: Validation[]): Promise<Map<Validation, LogPosition>> {
    const valid = new Map<Validation, LogPosition>();
    const asking = chunks(all, STAMPS_PER_SCRIPT).map(async (part) => {
      const args = part.flatMap(({ tags, since }) => [since.epoch, since.sequence, slotsIn(tags)]);
      const [epoch, sequence, replies] = await this.redis.script(VALIDATE, this.keys, args);
      part.forEach((one, index) => replies[index] && valid.set(one, { epoch, sequence }));
    });
    await Promise.all(asking);
    return valid;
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
