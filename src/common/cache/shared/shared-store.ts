import { hash, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { perTurn } from '../../lifecycle/index.js';
import { type RedisConnection, RedisConnections } from '../../redis/index.js';
import { RedisBudget, type Share } from '../../redis-budget/index.js';
import type { Eviction } from '../invalidation/eviction.js';
import { LocalLease } from '../invalidation/local-lease.js';
import { RedisFailures } from '../invalidation/redis-failures.js';
import { CLAIM, type ClaimReply, FILL, REMOVE, RENEW, TIDY } from './entry-scripts.js';
import {
  type Address,
  type ScriptPart,
  SharedKeys,
  usageOfNotFound,
  usageOfValues,
} from './shared-keys.js';

/** On Cluster each cache lies in this many hash slots: enough to spread, few enough to batch. */
const CLUSTER_BUCKETS = 64;

export interface ClaimRequest extends Address {
  /** Takes the fill lease even if another caller holds it or the entry has a value. */
  readonly insists: boolean;
  /** A value that an earlier claim returned, one of whose tags has been evicted. */
  readonly discards?: Buffer;
}

export interface FillLease {
  readonly token: string;
  readonly holder: string;
}

/** With neither a value nor a lease, another caller is loading. With both, a refresh is due. */
export interface Claim {
  readonly bytes: Buffer | undefined;
  readonly ttlMs: number;
  readonly freshMs: number;
  readonly lease: FillLease | undefined;
  /** Who had the lease before this claim, if anyone did. */
  readonly heldBy: string | undefined;
}

export interface Content {
  readonly bytes: Buffer;
  readonly ttlMs: number;
  readonly freshMs: number;
  readonly isFound: boolean;
}

export interface Fill extends Address {
  readonly lease: FillLease;
  /** Left out to give the lease up. */
  readonly content?: Content;
  /** With no content: the loader has answered, so an older value must not be served any more. */
  readonly supersedes?: boolean;
}

/** L2. Calls made in one turn of the event loop share their round trips. */
@Injectable()
export class SharedStore {
  readonly claim = perTurn((requests: ClaimRequest[]) => this.claimNow(requests));
  /** Returns, for each fill, whether its lease was still valid, so that its content was stored. */
  readonly fill = perTurn((fills: Fill[]) => this.fillNow(fills));
  readonly renew = perTurn((leases: Fill[]) => this.renewNow(leases));

  private readonly redis: RedisConnection;
  private readonly keys: SharedKeys;
  private readonly shares = new Map<string, { values: Share; notFound: Share }>();

  constructor(
    connections: RedisConnections,
    private readonly lease: LocalLease,
    private readonly failures: RedisFailures,
    private readonly budget: RedisBudget,
  ) {
    this.redis = connections.cache;
    const buckets = this.redis.address.topology === 'cluster' ? CLUSTER_BUCKETS : 1;
    this.keys = new SharedKeys((name) => this.redis.key(name), buckets);
  }

  /** Gives a cache its shares of the budget. Call it before the cache's first fill. */
  open(cache: string): void {
    const buckets = this.keys.bucketsOf(cache);
    const { budget } = this;
    this.shares.set(cache, {
      values: budget.open({ kind: 'values', indexes: buckets.map(usageOfValues), tidy: TIDY }),
      notFound: budget.open({
        kind: 'not-found',
        indexes: buckets.map(usageOfNotFound),
        tidy: TIDY,
      }),
    });
  }

  async remove(evictions: readonly Eviction[]): Promise<void> {
    await Promise.all(
      this.keys.deletedBy(evictions).map((keys) => this.redis.script(REMOVE, keys)),
    );
  }

  /** Whether there is anything that the eviction would remove. */
  async holdsAny(eviction: Eviction): Promise<boolean> {
    const counting = this.keys
      .deletedBy([eviction])
      .map((keys) => this.redis.run((client) => client.exists(keys)));
    return (await Promise.all(counting)).some(Boolean);
  }

  private async claimNow(requests: ClaimRequest[]): Promise<Map<ClaimRequest, Claim>> {
    if (!this.lease.isConnected) throw new Error('L2 may hold entries that are yet to be evicted.');
    const holder = randomBytes(9).toString('base64url');
    return this.ask(requests, async ({ items, keys, ownGenerations }) => {
      const args = [ownGenerations, holder, ...items.map(modeOf)];
      const replies = await this.redis.scriptBuffers(CLAIM, keys, args);
      return replies.map((reply) => toClaim(reply, holder));
    });
  }

  private fillNow(fills: Fill[]): Promise<Map<Fill, boolean>> {
    return this.ask(fills, async ({ cache, bucket, items, keys, ownGenerations }) => {
      const { values, notFound } = this.shares.get(cache)!;
      const [stored, trimmedValues, trimmedNotFound, isRedisFull] = await this.redis.script(
        FILL,
        [...keys, usageOfValues(bucket), usageOfNotFound(bucket)],
        [ownGenerations, ...items.flatMap(argumentsOf), values.limit, notFound.limit],
      );
      values.overflows.add(trimmedValues);
      notFound.overflows.add(trimmedNotFound);
      if (isRedisFull) values.foundRedisFull = true;
      return stored.map(Boolean);
    });
  }

  private renewNow(leases: Fill[]): Promise<unknown> {
    return this.ask(leases, ({ items, keys, ownGenerations }) =>
      this.redis.script(RENEW, keys, [ownGenerations, ...items.map(({ lease }) => lease.holder)]),
    );
  }

  private async ask<Item extends Address, Answer>(
    items: readonly Item[],
    send: (part: ScriptPart<Item>) => Promise<Answer[]>,
  ): Promise<Map<Item, Answer>> {
    const answers = new Map<Item, Answer>();
    const sending = this.keys.partsOf(items).map(async (part) => {
      const replies = await send(part);
      part.items.forEach((item, index) => answers.set(item, replies[index] as Answer));
    });
    await this.failures.watch(Promise.all(sending));
    return answers;
  }
}

function modeOf({ insists, discards }: ClaimRequest): string | number {
  return discards && !insists ? hash('sha1', discards) : Number(insists);
}

function argumentsOf({ lease: { token, holder }, content, supersedes }: Fill) {
  return content
    ? [token, holder, content.bytes, content.ttlMs, content.freshMs, Number(content.isFound)]
    : [token, holder, '', supersedes ? -1 : 0, 0, 0];
}

function toClaim([bytes, ttlMs, freshMs, token, heldBy]: ClaimReply, holder: string): Claim {
  const lease = token ? { token: token.toString(), holder } : undefined;
  return { bytes: bytes ?? undefined, ttlMs, freshMs, lease, heldBy: heldBy?.toString() };
}
