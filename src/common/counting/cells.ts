import { hash } from 'node:crypto';
import { addDays } from './calendar.js';

/**
 * A cell is what increments add up in: `counter day key`, where only a ranked counter has a day,
 * or `counter ~token key` for a visitor.
 */
export type Entry = readonly [cell: string, amount: number];

export const ALL_TIME = 'all';
/** 60 bits of a visitor's hash. The id itself is never stored. */
export const TOKEN_LENGTH = 10;
/** Long enough for a day to have ended in every time zone. */
const DAYS_KEPT = 3;

export function countCell(counter: string, day: string, key: string): string {
  return `${counter} ${day} ${key}`;
}

export function visitorCell(counter: string, visitor: string, key: string): string {
  return `${counter} ~${hash('sha1', visitor, 'base64url').slice(0, TOKEN_LENGTH)} ${key}`;
}

/** A board holds one counter's totals for one period. Boards sort by day, with all time last. */
export function boardOf(counter: string, period: string): string {
  return `${period}:${counter}`;
}

/** The boards that sort before this are no longer stored, and leave Redis a day or more later. */
export function oldestDayKept(now = Date.now()): string {
  return addDays(new Date(now).toISOString().slice(0, 10), 1 - DAYS_KEPT);
}

/** When Redis drops the board, in milliseconds since 1970; 0 for never. */
export function expiryOf(board: string): number {
  return board.startsWith(ALL_TIME) ? 0 : Date.parse(addDays(board.slice(0, 10), DAYS_KEPT + 1));
}

export interface Changes {
  /** By board and key, the amount to add. */
  readonly amounts: Map<string, Map<string, number>>;
  /** By counter and key, the visitors' tokens, end to end. */
  readonly visitors: Map<string, Map<string, string>>;
}

export function changesOf(entries: Iterable<Entry>, oldestDay = oldestDayKept()): Changes {
  const changes: Changes = { amounts: new Map(), visitors: new Map() };
  for (const [cell, amount] of entries) {
    const [counter = '', middle = ''] = cell.split(' ', 2);
    const key = cell.slice(counter.length + middle.length + 2);
    if (middle.startsWith('~')) {
      const tokens = inner(changes.visitors, counter);
      tokens.set(key, (tokens.get(key) ?? '') + middle.slice(1));
      continue;
    }
    for (const period of middle >= oldestDay ? [ALL_TIME, middle] : [ALL_TIME]) {
      addTo(inner(changes.amounts, boardOf(counter, period)), key, amount);
    }
  }
  return changes;
}

export function addTo(amounts: Map<string, number>, key: string, amount: number): void {
  amounts.set(key, (amounts.get(key) ?? 0) + amount);
}

export function inner<Value>(
  outer: Map<string, Map<string, Value>>,
  name: string,
): Map<string, Value> {
  const map = outer.get(name) ?? new Map<string, Value>();
  outer.set(name, map);
  return map;
}
