import { Injectable } from '@nestjs/common';
import { DatabaseAdapter } from '../database/index.js';
import { Clock } from '../lifecycle/index.js';
import { chunks } from '../lists/index.js';
import { changesOf, type LogEntry } from './cells.js';
import type { Ledger } from './log/ledger.js';
import { randomId } from './log/log-directory.js';
import { COUNTER_TABLES } from './migrations/index.js';
import { CounterTables } from './store/counter-tables.js';
import { CheckpointTokens } from './store/checkpoint-tokens.js';
import { planJournal } from './store/journal-plan.js';
import { ROWS_PER_STATEMENT } from './store/pages.js';
import { Reloader } from './store/reloader.js';
import { RemovalTable } from './store/removal-table.js';
import { RemovedKeys } from './store/removed-keys.js';
import { KEYS_PER_STATEMENT, VisitorTables } from './store/visitor-tables.js';
import type { LogWriter } from './log-writer.js';

/** Keeps each transaction short, even after a long MySQL outage has left a large backlog. */
export const ENTRIES_PER_CHECKPOINT = 20_000;
/** An idle log writer still checkpoints this often, or its row would be pruned after 30 days. */
const IDLE_CHECKPOINT_MS = 3_600_000;

type CheckpointResult =
  | { readonly kind: 'stored'; readonly covered: number; readonly lastInRedis: number }
  | { readonly kind: 'lost'; readonly token: string }
  | { readonly kind: 'reloading' };

/**
 * A checkpoint adds a log writer's flushes to the totals in MySQL, and records the number of the
 * last one in the same transaction. So each flush is added once, even if checkpoints race, repeat
 * or arrive late. Totals are never copied from Redis.
 */
@Injectable()
export class Checkpoints {
  constructor(
    private readonly database: DatabaseAdapter,
    private readonly tables: CounterTables,
    private readonly visitors: VisitorTables,
    private readonly tokens: CheckpointTokens,
    private readonly reloader: Reloader,
    private readonly clock: Clock,
    private readonly removals: RemovalTable,
    private readonly removedKeys: RemovedKeys,
  ) {}

  /**
   * Stores in MySQL the flushes that Redis has applied. A checkpoint also registers the log writer
   * with both servers, purges the counts of removed keys, and reloads Redis's totals from MySQL if
   * Redis has lost data.
   */
  async run(writer: LogWriter): Promise<void> {
    await this.database.ensureTables(COUNTER_TABLES);
    const { ledger } = writer;
    const goal = Math.min(writer.lastInRedis, ledger.last);
    const isDue = () =>
      !writer.isRegistered ||
      ledger.covered < Math.min(goal, writer.lastInRedis) ||
      performance.now() - writer.checkpointedAt > IDLE_CHECKPOINT_MS;

    while (isDue() || (await this.isPurgeDue())) {
      const result = await this.database.background(() =>
        this.database.transaction(() => this.store(writer)),
      );
      if (result.kind !== 'stored') {
        writer.isRegistered = false;
        if (result.kind === 'reloading') return;
        await this.reloader.reload(result.token);
        continue;
      }
      writer.isRegistered = true;
      writer.lastInRedis = result.lastInRedis;
      writer.checkpointedAt = performance.now();
      if (result.covered > ledger.covered) writer.log.append({ covered: result.covered });
    }
  }

  /** Deletes a log writer's row from MySQL. Call it only once MySQL has all of its flushes. */
  async retire(writer: LogWriter): Promise<void> {
    // Empty the log on disk first. Once the row with the last flush's number is gone, a replay of
    // the old log would count its flushes again.
    writer.log.compact();
    await this.database.background(() => this.tables.removeWriter(writer.id));
  }

  private async isPurgeDue(): Promise<boolean> {
    return (await this.database.background(() => this.removals.due())).size > 0;
  }

  private async store({ id, log, ledger }: LogWriter): Promise<CheckpointResult> {
    const token = await this.tables.lockToken();
    // Check this while holding the token's row lock. A process that adopts this log needs the same
    // lock before it can retire the log writer, so the writer's row has not been deleted yet.
    log.assertHeld();
    const numbers = await this.tables.writers();
    const lastInMysql = Math.max(numbers.get(id) ?? 0, ledger.covered);
    const writers = [...numbers.set(id, lastInMysql).keys()];
    const nextToken = randomId();

    const lastInRedis = await this.tokens.advance({
      token,
      nextToken,
      writer: id,
      lastInMysql,
      writers,
    });
    if (lastInRedis === 'reloading') return { kind: 'reloading' };
    await this.tables.setToken(nextToken);
    if (lastInRedis === 'lost') return { kind: 'lost', token: nextToken };

    const { entries, covered } = nextToStore(ledger, lastInMysql, lastInRedis);
    const changes = changesOf(entries, this.clock.now());
    await this.removals.dropFrom(changes);
    await this.tables.addAmounts(changes.amounts);
    for (const [counter, hashes] of changes.visitors) {
      await this.storeVisitors(nextToken, counter, hashes);
    }
    await this.purgeRemoved(nextToken);
    await this.tables.setWriter(id, covered);
    await this.tables.prune(ENTRIES_PER_CHECKPOINT);
    return { kind: 'stored', covered, lastInRedis };
  }

  private async storeVisitors(token: string, counter: string, hashes: Map<string, string>) {
    for (const some of chunks([...hashes], ROWS_PER_STATEMENT)) {
      const sizes = await this.visitors.sizes(
        counter,
        some.map(([key]) => key),
      );
      const { appends, snapshots, outgrown } = planJournal(some, sizes);
      await this.visitors.append(counter, appends);
      // Snapshots are copied from Redis, not added up. No visitor is lost: Redis still holds our
      // token, which shows that it has everything in MySQL's snapshots and journal.
      for (const keys of chunks(snapshots, KEYS_PER_STATEMENT)) {
        await this.visitors.setSnapshots(await this.tokens.copyVisitors(token, counter, keys));
      }
      await this.visitors.emptyJournals(counter, outgrown);
    }
  }

  /** Redis goes first. If the transaction then fails, the keys are still due, and are purged again. */
  private async purgeRemoved(token: string): Promise<void> {
    let current = token;
    for (const [counter, keys] of await this.removals.due()) {
      const next = randomId();
      await this.removedKeys.purge(current, next, counter, keys);
      await this.visitors.remove(counter, keys);
      await this.removals.purge(counter, keys);
      await this.tables.setToken(next);
      current = next;
    }
  }
}

/**
 * Returns the entries of the flushes that Redis has and MySQL lacks, as many as fit in one
 * checkpoint, and as `covered` the number of the last flush included.
 */
function nextToStore(ledger: Ledger, lastInMysql: number, lastInRedis: number) {
  const entries: LogEntry[] = [];
  let covered = lastInMysql;
  while (covered < Math.min(lastInRedis, ledger.last) && entries.length < ENTRIES_PER_CHECKPOINT) {
    entries.push(...(ledger.flush(++covered) ?? []));
  }
  return { entries, covered };
}
