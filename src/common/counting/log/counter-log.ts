import fs from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { Logger } from '@nestjs/common';
import { Ledger, type LogRecord } from './ledger.js';

const COMPACT_AFTER_BYTES = 4 * 1024 * 1024;

const encode = (records: LogRecord[]) =>
  Buffer.from(records.map((record) => `${JSON.stringify(record)}\n`).join(''));

/**
 * A ledger, and the file that lets it outlive its process. Writes are synchronous: one to the page
 * cache costs less than a trip through the thread pool, and records cannot pass each other.
 */
export class CounterLog {
  readonly ledger = new Ledger();
  private readonly path: string;
  private descriptor: number | undefined;
  private size = 0;
  private compactAt = 0;
  private isSynced = true;

  /** Replays the log in `folder`, if there is one, and carries on in a fresh file. */
  constructor(
    readonly folder: string,
    private readonly compactAfterBytes = COMPACT_AFTER_BYTES,
  ) {
    this.path = join(folder, 'log');
    this.replay();
    // A former owner may still have the old file open, and must not be able to write to ours.
    this.compact();
  }

  /** False once another instance has adopted the log, which it does by renaming the folder. */
  get isHeld(): boolean {
    return this.descriptor !== undefined && fs.existsSync(this.path);
  }

  /** If this returns, whoever replays the log will find the record. */
  append(record: LogRecord): void {
    if (this.size >= this.compactAt) this.compact();
    const bytes = encode([record]);
    // At a stated position, so that the next record replaces whatever a failed write left.
    const written = fs.writeSync(this.descriptor ?? -1, bytes, 0, bytes.length, this.size);
    if (written < bytes.length) throw new Error('The disk took only part of a record.');
    this.size += written;
    this.isSynced = false;
    // We write and then look; an adopter renames and then reads. So one of us sees the other.
    this.assertHeld();
    this.ledger.apply(record);
  }

  assertHeld(): void {
    if (!this.isHeld) throw new Error('Another instance has adopted this counter log.');
  }

  compact(): void {
    const bytes = encode(this.ledger.snapshot());
    const draft = `${this.path}.new`;
    // Unlinked rather than emptied, since a former owner may have this one open too.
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
    // Or a power cut could bring the old file back.
    const folder = fs.openSync(this.folder, 'r');
    try {
      fs.fsyncSync(folder);
    } finally {
      fs.closeSync(folder);
    }
  }

  /** Bounds what a power cut can take. A dead process needs none of this. */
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
    // What follows the last line break was torn, and so was never acknowledged.
    for (const [index, line] of lines.slice(0, -1).entries()) {
      try {
        this.ledger.apply(JSON.parse(line) as LogRecord);
      } catch {
        // Reading on could give a flush the number of another.
        new Logger(CounterLog.name).error(`${this.path} is damaged from line ${index + 1} on.`);
        return;
      }
    }
  }
}
