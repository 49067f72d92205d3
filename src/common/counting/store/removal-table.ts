import { Injectable } from '@nestjs/common';
import { DatabaseAdapter } from '../../database/index.js';
import { Clock } from '../../lifecycle/index.js';
import { chunks, groupBy } from '../../lists/index.js';
import { type Changes, counterOf, setNamesOf } from '../cells.js';
import { ROWS_PER_STATEMENT, toBytes } from './pages.js';

/** Small enough for one Redis script, which names a sketch for each key. */
const KEYS_PER_PURGE = 1_000;

/**
 * The keys that have been removed from counters. A key's row stays after its counts are purged,
 * since any counter log may still hold increments for it.
 */
@Injectable()
export class RemovalTable {
  constructor(
    private readonly database: DatabaseAdapter,
    private readonly clock: Clock,
  ) {}

  async add(counter: string, keys: readonly string[]): Promise<void> {
    for (const piece of chunks(keys, ROWS_PER_STATEMENT)) {
      await this.database.execute(
        'INSERT INTO breakwater_counter_removals (name, item) VALUES ? ON DUPLICATE KEY UPDATE name = name',
        [toBytes(piece).map((item) => [counter, item])],
      );
    }
  }

  /** Some of the removed keys whose counts are still stored, by counter. */
  async due(): Promise<Map<string, string[]>> {
    const rows = await this.database.query<{ name: string; item: Buffer }>(
      'SELECT name, item FROM breakwater_counter_removals WHERE is_purged = FALSE LIMIT ?',
      [KEYS_PER_PURGE],
    );
    const byCounter = [...groupBy(rows, ({ name }) => name)];
    return new Map(byCounter.map(([name, some]) => [name, some.map(({ item }) => String(item))]));
  }

  /** Deletes the keys' totals and marks them as purged. It needs the checkpoint token's lock. */
  async purge(counter: string, keys: readonly string[]): Promise<void> {
    const run = (change: string, names: string[]) =>
      this.database.execute(`${change} WHERE name IN (?) AND item IN (?)`, [names, toBytes(keys)]);
    await run('DELETE FROM breakwater_counter_totals', setNamesOf(counter, this.clock.now()));
    await run('UPDATE breakwater_counter_removals SET is_purged = TRUE', [counter]);
  }

  /** Deletes the removed keys from `changes`. */
  async dropFrom({ amounts, visitors }: Changes): Promise<void> {
    const groups = [
      ...[...amounts].map(([setName, byKey]) => ({ counter: counterOf(setName), byKey })),
      ...[...visitors].map(([counter, byKey]) => ({ counter, byKey })),
    ];
    for (const [counter, ofCounter] of groupBy(groups, (group) => group.counter)) {
      const keys = new Set(ofCounter.flatMap(({ byKey }) => [...byKey.keys()]));
      for (const piece of chunks([...keys], ROWS_PER_STATEMENT)) {
        const removed = await this.database.query<{ item: Buffer }>(
          'SELECT item FROM breakwater_counter_removals WHERE name = ? AND item IN (?)',
          [counter, toBytes(piece)],
        );
        for (const { item } of removed)
          for (const { byKey } of ofCounter) byKey.delete(String(item));
      }
    }
  }
}
