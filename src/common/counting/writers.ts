import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { DatabaseAdapter } from '../database/index.js';
import { Settings } from '../lifecycle/index.js';
import { Checkpoints } from './checkpoints.js';
import type { CounterLog } from './log/counter-log.js';
import { ABANDONED_AFTER_MS, LogDirectory } from './log/log-directory.js';
import { RedisFlushes } from './store/redis-flushes.js';
import { Writer } from './writer.js';

/** An instance whose own increments have waited this long knows that the totals are too low. */
const MAX_LAG_MS = 5_000;
/** A log that could not be adopted is tried again once it looks abandoned again. */
const DOUBT_MS = ABANDONED_AFTER_MS + 1_000;

/** The writers that this instance runs: its own, and those that it has adopted until they are done. */
@Injectable()
export class Writers {
  /** Takes this instance's increments. */
  own: Writer | undefined;
  readonly directory: LogDirectory;
  private readonly running = new Set<Writer>();
  private inDoubtUntil = 0;

  constructor(
    settings: Settings,
    database: DatabaseAdapter,
    private readonly redis: RedisFlushes,
    private readonly checkpoints: Checkpoints,
  ) {
    // Apps that share a data directory must not adopt each other's logs.
    const name = encodeURIComponent(database.name);
    this.directory = new LogDirectory(join(settings.dataDir, `counters-${name}`));
  }

  get all(): Writer[] {
    return [...this.running];
  }

  /** How long the oldest increment that Redis lacks has waited. */
  get lagMs(): number {
    let since = Infinity;
    for (const writer of this.running) since = Math.min(since, writer.behindSince);
    return Math.max(0, performance.now() - since);
  }

  /** Whether Redis lacks increments for too long, or may lack those of a log that cannot be read. */
  get isBehind(): boolean {
    return this.lagMs > MAX_LAG_MS || performance.now() < this.inDoubtUntil;
  }

  /** The own writer: a new one if this process stood still for so long that its log was adopted. */
  current(): Writer {
    if (this.own?.log.isHeld) return this.own;
    if (this.own) this.drop(this.own);
    this.own = this.run(this.directory.create());
    return this.own;
  }

  /** Shows that our logs are in use, and adopts those that are not. Gives whether it found any. */
  tend(): boolean {
    for (const writer of this.running) {
      if (writer.log.isHeld) this.directory.touch(writer.log.folder);
      else this.drop(writer);
    }
    try {
      this.current();
      const before = this.running.size;
      for (const folder of this.directory.abandoned()) {
        const log = this.directory.adopt(folder);
        if (log) this.run(log);
      }
      return this.running.size > before;
    } catch (error) {
      this.inDoubtUntil = performance.now() + DOUBT_MS;
      throw error;
    }
  }

  flush(): Promise<void> {
    return this.each((writer) => writer.flush());
  }

  sync(): Promise<void> {
    return this.each((writer) => writer.log.sync());
  }

  checkpoint(): Promise<void> {
    return this.each(async (writer) => {
      await this.checkpoints.run(writer);
      if (writer === this.own || !writer.hasJoined || !writer.ledger.isEmpty) return;
      // After a recovery, readers would otherwise go on waiting to hear from it.
      await writer.flush();
      await this.checkpoints.retire(writer);
      this.running.delete(writer);
      this.directory.remove(writer.log);
    });
  }

  /** Has the own writer finished like an adopted one. */
  resign(): void {
    this.own = undefined;
  }

  release(): void {
    for (const writer of this.running) this.drop(writer);
  }

  private run(log: CounterLog): Writer {
    try {
      const writer = new Writer(log, this.redis);
      this.running.add(writer);
      return writer;
    } catch (error) {
      log.close();
      throw error;
    }
  }

  private drop(writer: Writer): void {
    if (writer === this.own) this.own = undefined;
    this.running.delete(writer);
    this.directory.release(writer.log);
  }

  /** In turn, and one writer's failure does not hold up the next. */
  private async each(work: (writer: Writer) => Promise<void>): Promise<void> {
    const errors: unknown[] = [];
    for (const writer of this.all) await work(writer).catch((error) => errors.push(error));
    if (errors.length > 0) throw errors[0];
  }
}
