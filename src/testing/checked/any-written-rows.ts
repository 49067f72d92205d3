import { Injectable } from '@nestjs/common';
import { CacheRegistry } from '../../common/cache/cache-registry.js';
import type { WrittenRows } from '../../common/cache/index.js';
import { evictionOfTags, Tag } from '../../common/cache/tags/tags.js';
import { UnsettledWork } from '../../common/lifecycle/index.js';
import { TransactionContext } from '../../common/transactions/index.js';
import { MemoryEvictions } from './memory-evictions.js';

/**
 * With no binlog, nothing shows which rows were written. So `@DelayedEvict()` and `settle` evict
 * every entry that depends on any table.
 */
@Injectable()
export class AnyWrittenRows implements Pick<WrittenRows, 'evictAfter'> {
  constructor(
    private readonly transactions: TransactionContext,
    private readonly caches: CacheRegistry,
    private readonly evictions: MemoryEvictions,
    unsettled: UnsettledWork,
  ) {
    unsettled.register(() => this.evictEveryTable());
  }

  evictAfter<T>(_method: string, write: () => Promise<T>): Promise<T> {
    return this.transactions.run((transaction) => {
      transaction.afterEnd(() => this.evictEveryTable());
      return write();
    });
  }

  private evictEveryTable(): Promise<void> {
    const tables = this.caches.all().flatMap(({ definition }) => definition.tables);
    return this.evictions.publishAndWait([evictionOfTags(tables.map((one) => Tag.table(one)))]);
  }
}
