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
  readonly follower: string;
}

export function requestWith(id: string): Eviction {
  return { cache: REQUEST, ids: [id] };
}

/** The request's id, if this new row of the outbox is a request. */
export function requestIn(row: BinlogRow): string | undefined {
  return row.cache_name === REQUEST
    ? (JSON.parse(String(row.entry_ids)) as string[])[0]
    : undefined;
}

/**
 * The receipts for one request. During a deploy, each version of the app has a follower of its own,
 * which knows only that version's dependencies, so the writer needs a receipt from each.
 */
export class ExpectedReceipts extends Deferred<void> {
  readonly id = randomUUID();
  /** Those of the receipts that have arrived so far. */
  readonly tags = new Set<string>();
  private readonly missing: Set<string>;

  constructor(followers: readonly string[]) {
    super();
    this.missing = new Set(followers);
  }

  add({ follower, ids = [] }: Receipt): void {
    for (const tag of ids) this.tags.add(tag);
    this.missing.delete(follower);
    if (this.missing.size === 0) this.resolve();
  }
}

/** The receipts that this instance's writers are waiting for. */
@Injectable()
export class Receipts {
  private readonly byRequest = new Map<string, ExpectedReceipts>();

  expectFrom(followers: readonly string[]): ExpectedReceipts {
    const expected = new ExpectedReceipts(followers);
    this.byRequest.set(expected.id, expected);
    return expected;
  }

  forget({ id }: ExpectedReceipts): void {
    this.byRequest.delete(id);
  }

  deliver(receipt: Receipt): void {
    this.byRequest.get(receipt.request)?.add(receipt);
  }
}
