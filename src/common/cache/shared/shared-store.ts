import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { chunks, groupBy } from '../../lists/index.js';
import { type RedisConnection, RedisConnections } from '../../redis/index.js';
import type { Eviction } from '../invalidation/eviction.js';
import { LocalLease } from '../invalidation/local-lease.js';
import { hashText } from '../support/hash.js';
import { perTurn } from '../support/per-turn.js';
import { CLAIM, type ClaimReply, FILL, REMOVE } from './entry-scripts.js';

/** On Cluster each cache lies in this many hash slots: enough to spread, few enough to batch. */
const CLUSTER_BUCKETS = 64;
const KEYS_PER_SCRIPT = 250;

interface Address {
  readonly cache: string;
  readonly id: string;
}

export interface ClaimRequest extends Address {
  /** Takes the lease whoever holds it, and whatever value is there. */
  readonly insists: boolean;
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
}

export interface Fill extends Address {
  readonly lease: FillLease;
  /** Left out to give the lease up. */
  readonly content?: { readonly bytes: Buffer; readonly ttlMs: number; readonly freshMs: number };
}

/** L2. Calls made in one turn of the event loop share their round trips. */
@Injectable()
export class SharedStore {
  readonly claim = perTurn((requests: ClaimRequest[]) => this.claimNow(requests));
  /** Says of each fill whether it was stored. */
  readonly fill = perTurn((fills: Fill[]) => this.fillNow(fills));

  private readonly redis: RedisConnection;
  private readonly buckets: number;

  constructor(
    connections: RedisConnections,
    private readonly lease: LocalLease,
  ) {
    this.redis = connections.cache;
    this.buckets = this.redis.address.topology === 'cluster' ? CLUSTER_BUCKETS : 1;
  }

  async remove(evictions: readonly Eviction[]): Promise<void> {
    const entries = evictions.flatMap(({ cache, ids }) => ids?.map((id) => ({ cache, id })) ?? []);
    const generations = evictions
      .filter(({ ids }) => !ids)
      .flatMap(({ cache }) =>
        Array.from({ length: this.buckets }, (_, bucket) => this.generationKey(cache, bucket)),
      );
    const groups = [
      ...this.bySlot(entries).map(({ keys }) => keys.slice(1)),
      ...generations.map((key) => [key]),
    ];
    await Promise.all(groups.map((keys) => this.redis.script(REMOVE, keys)));
  }

  private async claimNow(requests: ClaimRequest[]): Promise<Map<ClaimRequest, Claim>> {
    if (!this.lease.isConnected) throw new Error('L2 may hold entries that are yet to be evicted.');
    const holder = randomBytes(9).toString('base64url');
    return this.ask(requests, async (part, keys) => {
      const args = [holder, ...part.map(({ insists }) => Number(insists))];
      const replies = await this.redis.scriptBuffers(CLAIM, keys, args);
      return replies.map((reply) => toClaim(reply, holder));
    });
  }

  private fillNow(fills: Fill[]): Promise<Map<Fill, boolean>> {
    return this.ask(fills, async (part, keys) => {
      const args = part.flatMap(({ lease: { token, holder }, content }) =>
        content
          ? [token, holder, content.bytes, content.ttlMs, content.freshMs]
          : [token, holder, '', 0, 0],
      );
      return (await this.redis.script(FILL, keys, args)).map(Boolean);
    });
  }

  private async ask<Item extends Address, Answer>(
    items: readonly Item[],
    send: (part: Item[], keys: string[]) => Promise<Answer[]>,
  ): Promise<Map<Item, Answer>> {
    const answers = new Map<Item, Answer>();
    const sending = this.bySlot(items).map(async ({ part, keys }) => {
      const replies = await send(part, keys);
      part.forEach((item, index) => answers.set(item, replies[index] as Answer));
    });
    await this.lease.lostIfFails(Promise.all(sending));
    return answers;
  }

  /** Parts that one script can take, each with its generation's key and then its entries'. */
  private bySlot<Item extends Address>(items: readonly Item[]) {
    const slots = groupBy(items, ({ cache, id }) =>
      this.generationKey(cache, hashText(id) % this.buckets),
    );
    return [...slots].flatMap(([generation, group]) =>
      chunks(group, KEYS_PER_SCRIPT).map((part) => ({
        part,
        keys: [generation, ...part.map(({ id }) => `${generation}:${id}`)],
      })),
    );
  }

  private generationKey(cache: string, bucket: number): string {
    return this.redis.key(`cache:{${cache}:${bucket}}`);
  }
}

function toClaim([bytes, ttlMs, freshMs, token]: ClaimReply, holder: string): Claim {
  const lease = token ? { token: token.toString(), holder } : undefined;
  return { bytes: bytes ?? undefined, ttlMs, freshMs, lease };
}
