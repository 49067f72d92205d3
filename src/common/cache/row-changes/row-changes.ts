import { Injectable, Logger } from '@nestjs/common';
import { DatabaseAdapter } from '../../database/index.js';
import { Metrics, type Tally } from '../../observability/index.js';
import { Catalog } from '../dependencies/catalog.js';
import { CatalogReader, CHANGES_SCHEMA } from '../dependencies/catalog-reader.js';
import { FollowedTables } from '../dependencies/followed-tables.js';
import { TagSet } from '../dependencies/tag-set.js';
import { Evictor } from '../invalidation/evictor.js';
import { evictionOfTags, Tag } from '../tags/tags.js';
import { addTags, concernsDatabase } from './add-tags.js';
import type { Change } from './change.js';
import { readMessage } from './read-message.js';
import { sharedRuns } from './shared-runs.js';

/** Values of one column, past which all entries that depend on the column are evicted. */
const MOST_VALUES = 10_000;

/**
 * Evicts for the row changes that Canal, Debezium or Maxwell reports, in place of the binlog.
 *
 * @example
 * await this.changes.apply(message.content);
 * channel.ack(message);
 */
@Injectable()
export class RowChanges {
  private readonly logger = new Logger('Breakwater');
  private readonly warnings = new Set<string>();
  private readonly counts: Record<'applied' | 'ignored' | 'unreadable', Tally>;
  private readonly pending = new TagSet(MOST_VALUES);
  private readonly readSchema = sharedRuns(() => this.catalogs.read());
  private readonly evictPending = sharedRuns(() => {
    const eviction = evictionOfTags(this.pending.take());
    return this.database.background(() => this.evictor.evict(eviction));
  });

  constructor(
    private readonly database: DatabaseAdapter,
    private readonly followed: FollowedTables,
    private readonly catalogs: CatalogReader,
    private readonly evictor: Evictor,
    metrics: Metrics,
  ) {
    const count = (outcome: string) =>
      metrics.counter({
        name: 'cache_row_changes_total',
        help: 'Messages that RowChanges has handled.',
        labels: { outcome },
      });
    this.counts = {
      applied: count('applied'),
      ignored: count('ignored'),
      unreadable: count('unreadable'),
    };
  }

  /**
   * Evicts what one message changed, on every instance. A message that cannot be understood drops
   * the caches concerned. It rejects only if the eviction could not be stored: deliver it again then.
   *
   * @param message An object, JSON text or a Buffer. Text keeps integers beyond 2^53 exact.
   * @param options `database` is the name that the messages have for the app's database, if that is
   *   not the name in the data source.
   */
  async apply(message: unknown, options: { readonly database?: string } = {}): Promise<void> {
    this.assertStarted();
    const change = readMessage(message);
    if (change.type === 'unreadable') {
      this.warnOnce(
        `A row change could not be understood: ${change.fault}. The caches that it may concern ` +
          'are dropped. Others like it are only counted, in breakwater_cache_row_changes_total.',
      );
    }
    const database = options.database ?? this.database.name;
    const isOurs = concernsDatabase(change, database);
    if (!isOurs) this.warnIfFollowed(change);
    const hasEvicted = isOurs && (await this.evict(change));
    const outcome = hasEvicted ? 'applied' : 'ignored';
    this.counts[change.type === 'unreadable' ? 'unreadable' : outcome].add();
  }

  /** A consumer can start before the app's hooks have run, when every message would evict nothing. */
  private assertStarted(): void {
    const { isFixed, dependencies, catalog } = this.followed;
    if (isFixed && (dependencies.length === 0 || catalog !== Catalog.EMPTY)) return;
    throw new Error(
      'The eviction could not be stored, because the app has not started. ' +
        'Call app.init() before the consumer starts.',
    );
  }

  /** Resolves to whether there was anything to evict. */
  private async evict(change: Change): Promise<boolean> {
    if (change.type === 'nothing') return false;
    const { dependencies, catalog: older } = this.followed;
    const isDdl = change.type === 'statement' && CHANGES_SCHEMA.test(change.sql);
    const newer = isDdl ? await this.readSchema() : older;
    const own = new TagSet(0);
    // A dropped table is only in the older catalog, and a created one only in the newer.
    for (const catalog of isDdl ? [older, newer] : [newer]) {
      addTags(change, { dependencies, catalog }, [own, this.pending]);
    }
    // The message reaches only one of a queue's consumers, and the tag tells the others.
    if (isDdl) this.pending.add(Tag.schema, undefined);
    if (!isDdl && own.take().length === 0) return false;
    await this.evictPending();
    return true;
  }

  /** If the tool knows the database by another name, every message is ignored, and nothing fails. */
  private warnIfFollowed({ table }: Change): void {
    if (!table || !this.followed.catalog.table(table)) return;
    this.warnOnce(
      "A row change was ignored: it names a cache's table, but in another database than the app's. " +
        'If that is the same database under another name, pass that name to apply(message, { database }).',
    );
  }

  private warnOnce(warning: string): void {
    if (!this.warnings.has(warning)) this.logger.warn(warning);
    this.warnings.add(warning);
  }
}
