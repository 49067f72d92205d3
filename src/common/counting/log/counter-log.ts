import fs from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { Logger } from '@nestjs/common';
import { Ledger, type LogRecord } from './ledger.js';

const COMPACT_AFTER_BYTES = 4 * 1024 * 1024;

const encode = (records: LogRecord[]) =>
  Buffer.from(records.map((record) => `${JSON.stringify(record)}\n`).join(''));

/**
 * An append-only file of records, and the in-memory ledger that those records add up to. Writes are
 * synchronous: a write to the page cache is faster than a trip through Node's thread pool, and
 * records cannot be reordered.
 */
export class CounterLog {
  readonly ledger = new Ledger();
  private readonly path: string;
  private descriptor: number | undefined;
  private size = 0;
  private compactAt = 0;
  private isSynced = true;

  /** Replays the log in `folder`, if there is one, and continues in a new file. */
  constructor(
    readonly folder: string,
    private readonly compactAfterBytes = COMPACT_AFTER_BYTES,
  ) {
    this.path = join(folder, 'log');
    this.replay();
    // Switch to a new file, since the log's previous owner may be alive and still write to the old.
    this.compact();
  }

  /** False once another instance has adopted the log, which it does by renaming the folder. */
  get isHeld(): boolean {
    return this.descriptor !== undefined && fs.existsSync(this.path);
  }

  /** If this does not throw, any process that later replays the log will find the record. */
  append(record: LogRecord): void {
    if (this.size >= this.compactAt) this.compact();
    const bytes = encode([record]);
    // Write at an explicit offset, so that the next record overwrites what a failed write left.
    const written = fs.writeSync(this.descriptor ?? -1, bytes, 0, bytes.length, this.size);
    if (written < bytes.length) throw new Error('The disk took only part of a record.');
    this.size += written;
    this.isSynced = false;
    // We write and then check that the log is ours, while an adopter renames the folder and then
    // reads. So either the adopter reads this record, or we throw and do not acknowledge it.
    this.assertHeld();
    this.ledger.apply(record);
  }

  assertHeld(): void {
    if (!this.isHeld) throw new Error('Another instance has adopted this counter log.');
  }

  /** Atomically replaces the file with the fewest records that rebuild the ledger. */
  compact(): void {
    const bytes = encode(this.ledger.snapshot());
    const draft = `${this.path}.new`;
    // Delete the draft instead of truncating it, since a previous owner may have it open too.
    fs.rmSync(draft, { force: true });
    const descriptor = fs.openSync(draft, 'wx', 0o600);
    try {
      fs.writeFileSync(descriptor, bytes);
      fs.fdatasyncSync(descriptor);
      fs.renameSync(draft, this.path);
    } catch (error) {
      fs.closeSync(descriptor);
      fs.rmSync(draft, { force: true });
      throw error;
    }
    this.close();
    this.descriptor = descriptor;
    this.size = bytes.length;
    this.compactAt = 2 * bytes.length + this.compactAfterBytes;
    // Sync the folder too, or a power cut could undo the rename.
    const folder = fs.openSync(this.folder, 'r');
    try {
      fs.fsyncSync(folder);
    } finally {
      fs.closeSync(folder);
    }
  }

  /** Limits what a power cut can lose. A process crash loses nothing even without a sync. */
  async sync(): Promise<void> {
    if (this.isSynced) return;
    this.isSynced = true;
    const file = await open(this.path, 'r+');
    await file.datasync().finally(() => file.close());
  }

  close(): void {
    if (this.descriptor !== undefined) fs.closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private replay(): void {
    const lines = fs.readFileSync(this.path, { encoding: 'utf8', flag: 'a+' }).split('\n');
    // Text after the last line break is an incomplete write, which was never acknowledged.
    for (const [index, line] of lines.slice(0, -1).entries()) {
      try {
        this.ledger.apply(JSON.parse(line) as LogRecord);
      } catch {
        // Stop here: skipping a record could shift flush numbers that Redis and MySQL already hold.
        new Logger(CounterLog.name).error(`${this.path} is damaged from line ${index + 1} on.`);
        return;
      }
    }
  }
}
