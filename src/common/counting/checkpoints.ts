import { Injectable } from '@nestjs/common';
import { DatabaseAdapter } from '../database/index.js';
import { chunks } from '../lists/index.js';
import { changesOf, type Entry } from './cells.js';
import type { Ledger } from './log/ledger.js';
import { randomId } from './log/log-directory.js';
import { COUNTER_TABLES } from './migrations/index.js';
import { CounterTables, VISITORS_PER_STATEMENT } from './store/counter-tables.js';
import { RedisMarks } from './store/redis-marks.js';
import { Seeder } from './store/seeder.js';
import type { Writer } from './writer.js';

/** Keeps one transaction short, however long MySQL was away. */
export const ENTRIES_PER_CHECKPOINT = 20_000;
/** So that an idle writer is never taken for one that is long gone. */
const IDLE_CHECKPOINT_MS = 3_600_000;

type Outcome =
  | { readonly kind: 'stored'; readonly covered: number; readonly taken: number }
  | { readonly kind: 'lost'; readonly mark: string }
  | { readonly kind: 'seeding' };

/**
 * Adds a writer's flushes to the totals in MySQL, in the transaction that records their number.
 * No total is ever copied from Redis, so checkpoints may race, repeat or come late.
 */
@Injectable()
export class Checkpoints {
  constructor(
    private readonly database: DatabaseAdapter,
    private readonly tables: CounterTables,
    private readonly marks: RedisMarks,
    private readonly seeder: Seeder,
  ) {}

  /** Stores the flushes that Redis has taken. It is also how a writer joins, and Redis is seeded. */
  async run(writer: Writer): Promise<void> {
    await this.database.ensureTables(COUNTER_TABLES);
    const { ledger } = writer;
    const goal = Math.min(writer.taken, ledger.last);
    const isDue = () =>
      !writer.hasJoined ||
      ledger.covered < Math.min(goal, writer.taken) ||
      performance.now() - writer.checkpointedAt > IDLE_CHECKPOINT_MS;

    while (isDue()) {
      const outcome = await this.database.background(() =>
        this.database.transaction(() => this.store(writer)),
      );
      if (outcome.kind !== 'stored') {
        writer.hasJoined = false;
        if (outcome.kind === 'seeding') return;
        await this.seeder.seed(outcome.mark);
        continue;
      }
      writer.hasJoined = true;
      writer.taken = outcome.taken;
      writer.checkpointedAt = performance.now();
      if (outcome.covered > ledger.covered) writer.log.append({ covered: outcome.covered });
    }
  }

  /** Forgets a writer whose every flush is stored. */
  async retire(writer: Writer): Promise<void> {
    // The log is emptied for good first: without the writer's number, a replay would count again.
    writer.log.compact();
    await this.database.background(() => this.tables.removeWriter(writer.id));
  }

  private async store({ id, log, ledger }: Writer): Promise<Outcome> {
    const mark = await this.tables.lockMark();
    // An adopter passes through here before it retires the writer, so it cannot have done so yet.
    log.assertHeld();
    const numbers = await this.tables.writers();
    const stored = Math.max(numbers.get(id) ?? 0, ledger.covered);
    const writers = [...numbers.set(id, stored).keys()];
    const nextMark = randomId();

    const taken = await this.marks.advance({ mark, nextMark, writer: id, stored, writers });
    if (taken === 'seeding') return { kind: 'seeding' };
    await this.tables.setMark(nextMark);
    if (taken === 'lost') return { kind: 'lost', mark: nextMark };

    const { entries, covered } = nextToStore(ledger, stored, taken);
    const { amounts, visitors } = changesOf(entries);
    await this.tables.addAmounts(amounts);
    // Sketches are copied, not added. Read under the mark, they hold all that the stored ones do.
    for (const [counter, tokens] of visitors) {
      for (const keys of chunks([...tokens.keys()], VISITORS_PER_STATEMENT)) {
        await this.tables.setVisitors(await this.marks.copyVisitors(nextMark, counter, keys));
      }
    }
    await this.tables.setWriter(id, covered);
    await this.tables.prune(ENTRIES_PER_CHECKPOINT);
    return { kind: 'stored', covered, taken };
  }
}

/** The entries of as many flushes after `stored`, up to `taken`, as fit in one checkpoint. */
function nextToStore(ledger: Ledger, stored: number, taken: number) {
  const entries: Entry[] = [];
  let covered = stored;
  while (covered < Math.min(taken, ledger.last) && entries.length < ENTRIES_PER_CHECKPOINT) {
    entries.push(...(ledger.flush(++covered) ?? []));
  }
  return { entries, covered };
}
