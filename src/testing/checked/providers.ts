// The decorators, `Caches` and `Evictor` are the real ones. This file replaces only the providers
// beneath them that need MySQL or Redis.
import type { Abstract, Provider } from '@nestjs/common';
import { CacheFactory } from '../../common/cache/cache-factory.js';
import { CacheRegistry } from '../../common/cache/cache-registry.js';
import { DeclaredCaches } from '../../common/cache/declared-caches.js';
import { Caches, WrittenRows } from '../../common/cache/index.js';
import { Evictor } from '../../common/cache/invalidation/evictor.js';
import { Publisher } from '../../common/cache/invalidation/publisher.js';
import { Outbox } from '../../common/cache/outbox/outbox.js';
import { SharedStore } from '../../common/cache/shared/shared-store.js';
import { EvictedTags } from '../../common/cache/tags/evicted-tags.js';
import { Warmers } from '../../common/cache/warming/warmers.js';
import { DatabaseAdapter } from '../../common/database/index.js';
import { PASS_THROUGH } from '../../common/decorating/index.js';
import { Settings } from '../../common/lifecycle/index.js';
import { Callers, Loads, SharedWork } from '../../common/resilience/index.js';
import { HostTransactions, TransactionContext } from '../../common/transactions/index.js';
import { AnyWrittenRows } from './any-written-rows.js';
import { CheckedCacheFactory } from './checked-cache-factory.js';
import { CheckedCaches } from './checked-caches.js';
import { CountedTransactions } from './counted-transactions.js';
import { LazyWarmers } from './lazy-warmers.js';
import { MemoryEvictions } from './memory-evictions.js';

/** The runtimes whose decorators work. `DatabaseAdapter` is here for `@Transactional`. */
export const CHECKED_RUNTIMES: readonly Abstract<unknown>[] = [
  CacheRegistry,
  DatabaseAdapter,
  Evictor,
  WrittenRows,
];

const done = () => Promise.resolve();

/** An eviction in memory cannot fail or be overtaken, so it needs no retry or second delete. */
const NO_OUTBOX = { expect: done, add: done, retry: done } satisfies Partial<Outbox>;

function forDecorators(
  transactions: TransactionContext,
): Pick<DatabaseAdapter, 'transaction' | 'mayLag' | 'background'> {
  return {
    transaction: (work) => transactions.run(() => work()),
    mayLag: (work) => work(),
    background: (work) => transactions.detached(work),
  };
}

export function checkedCacheProviders(scope: Settings['scope']): Provider[] {
  return [
    CacheRegistry,
    Callers,
    CheckedCacheFactory,
    CountedTransactions,
    DeclaredCaches,
    EvictedTags,
    Evictor,
    HostTransactions,
    Loads,
    MemoryEvictions,
    SharedWork,
    { provide: CacheFactory, useExisting: CheckedCacheFactory },
    { provide: Caches, useClass: CheckedCaches },
    { provide: DatabaseAdapter, inject: [TransactionContext], useFactory: forDecorators },
    { provide: Outbox, useValue: NO_OUTBOX },
    { provide: PASS_THROUGH, useValue: new Set(CHECKED_RUNTIMES) },
    { provide: Publisher, useExisting: MemoryEvictions },
    { provide: Settings, useValue: { scope } },
    { provide: SharedStore, useExisting: MemoryEvictions },
    { provide: TransactionContext, useExisting: CountedTransactions },
    { provide: Warmers, useClass: LazyWarmers },
    { provide: WrittenRows, useClass: AnyWrittenRows },
  ];
}
