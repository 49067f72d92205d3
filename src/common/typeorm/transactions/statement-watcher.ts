import { Injectable } from '@nestjs/common';
import type { QueryRunner } from 'typeorm';
import { UNKNOWN_WRITES, type WriteListener } from '../../database/index.js';
import { Loads } from '../../resilience/index.js';
import { mayWrite } from './may-write.js';

const BEGINS = /^\s*(start\s+transaction|begin)\b/i;
const ENDS = /^\s*(commit|rollback(?!\s+(work\s+)?to\b))/i;
const CHANGES_ROWS = /^\s*(insert|update|delete|replace|with)\b/i;

/** Bounds the memory of a long transaction. */
const MOST_KEPT = 1_000;

interface Session {
  /** By the statements themselves, since the app may send them as plain SQL. */
  isInTransaction: boolean;
  writes: string[];
}

/** Tells a cache's load which statements it runs, and listeners which statements write. */
@Injectable()
export class StatementWatcher {
  readonly listeners: WriteListener[] = [];
  private readonly sessions = new WeakMap<QueryRunner, Session>();

  constructor(private readonly loads: Loads) {}

  writesOf(runner: QueryRunner): readonly string[] {
    return this.sessionOf(runner).writes;
  }

  /** For a statement on any data source, since a loader may read from another. */
  noteForLoad(sql: string): void {
    for (const collector of this.loads.current?.statements ?? []) collector.add(sql);
  }

  /** For a statement on the app's data source, which has just been sent. */
  noteSent(runner: QueryRunner, sql: string, result: Promise<unknown>): void {
    const { listeners } = this;
    if (listeners.length === 0) return;
    const session = this.sessionOf(runner);
    const { writes } = session;
    if (BEGINS.test(sql)) session.isInTransaction = true;
    // Any write that is not a plain change of rows, such as TRUNCATE, may commit the transaction.
    let mayCommit = false;
    if (mayWrite(sql)) {
      mayCommit = !CHANGES_ROWS.test(sql);
      if (writes.length < MOST_KEPT || mayCommit) writes.push(sql);
      else if (writes.at(-1) !== UNKNOWN_WRITES) writes.push(UNKNOWN_WRITES);
      for (const listener of listeners) listener.sent?.(sql, writes);
    }
    const hasEnded = !session.isInTransaction || ENDS.test(sql);
    if (hasEnded) this.sessions.delete(runner);
    if (!(hasEnded || mayCommit) || writes.length === 0) return;
    const statements = [...writes];
    const tell = () => listeners.forEach((listener) => listener.committed?.(statements));
    // Also after an error or a rollback, which does not undo a write to a MyISAM table.
    result.then(tell, tell);
  }

  private sessionOf(runner: QueryRunner): Session {
    const session = this.sessions.get(runner) ?? { isInTransaction: false, writes: [] };
    this.sessions.set(runner, session);
    return session;
  }
}
