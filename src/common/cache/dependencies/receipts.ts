// A `@DelayedEvict()` method does not know which rows it changed, but the binlog does. The writer
// adds a request to its transaction, as a row of the outbox. The binlog's leader sees that row, and
// sends a receipt through the invalidation log with the tags of the transaction's changes.
import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { BinlogRow } from '../../database/index.js';
import type { Eviction } from '../invalidation/eviction.js';
import { Deferred } from '../support/deferred.js';

/** In place of a cache's name, in the outbox. A sweep only removes such a row. */
export const REQUEST = '#request';
/** In place of a cache's name, in the invalidation log. Such an entry evicts nothing. */
export const RECEIPT = '#receipt';

export interface Receipt extends Eviction {
  /** The id of the request. */
  readonly request: string;
}

export interface ExpectedReceipt {
  /** What to add to the outbox. */
  readonly request: Eviction;
  readonly tags: Promise<readonly string[]>;
  forget(): void;
}

/** A request for the leader of one follower, since another's tags are for other dependencies. */
export function requestTo(follower: string, id: string): Eviction {
  return { cache: REQUEST, ids: [follower, id] };
}

/** The request's id, if this new row of the outbox is a request to that follower. */
export function requestIn(row: BinlogRow, follower: string): string | undefined {
  if (row.cache_name !== REQUEST) return undefined;
  const [addressee, id] = JSON.parse(String(row.entry_ids)) as string[];
  return addressee === follower ? id : undefined;
}

/** The receipts that this instance's writers are waiting for. */
@Injectable()
export class Receipts {
  private readonly expected = new Map<string, Deferred<readonly string[]>>();

  expectFrom(follower: string): ExpectedReceipt {
    const id = randomUUID();
    const arrival = new Deferred<readonly string[]>();
    this.expected.set(id, arrival);
    const forget = () => void this.expected.delete(id);
    return { request: requestTo(follower, id), tags: arrival.promise, forget };
  }

  deliver({ request, ids = [] }: Receipt): void {
    this.expected.get(request)?.resolve(ids);
  }
}
