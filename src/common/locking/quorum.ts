import Redlock, { ExecutionError, type Lock, ResourceLockedError } from 'redlock';
import type { RedisClient, RedisConnection } from '../redis/index.js';
import { UnavailableError } from '../resilience/index.js';

/** A lock as the masters granted it. Redlock's own types stay inside this file. */
export interface Grant {
  /** By `Date.now()`, with clock drift allowed for. */
  readonly expiresAt: number;
  /** `undefined` if the masters no longer know it as ours. */
  extend(): Promise<Grant | undefined>;
  release(): Promise<void>;
}

/** Redlock over one master or several, telling "held by another" apart from "cannot be known". */
export class Quorum {
  private readonly redlock: Redlock;

  constructor(private readonly masters: readonly RedisConnection[]) {
    this.redlock = new Redlock(masters.map(withDeadlines), { retryCount: 0 });
  }

  /** `undefined` if another holds it. */
  acquire(name: string, ttlMs: number): Promise<Grant | undefined> {
    const key = this.masters[0]!.key(`lock:${encodeURIComponent(name)}`);
    return this.vote(this.redlock.acquire([key], ttlMs), ttlMs);
  }

  private async vote(request: Promise<Lock>, ttlMs: number): Promise<Grant | undefined> {
    try {
      const lock = await request;
      return {
        expiresAt: lock.expiration,
        extend: () => this.vote(lock.extend(ttlMs), ttlMs),
        // One that cannot be released runs out by itself.
        release: () => lock.release().then(ignore, ignore),
      };
    } catch (error) {
      if (!(error instanceof ExecutionError)) throw error;
      const votes = await error.attempts[0];
      const silent = [...(votes?.votesAgainst.values() ?? [])].filter(
        (reason) => !(reason instanceof ResourceLockedError),
      );
      if (silent.length * 2 < this.masters.length) return undefined;
      throw new UnavailableError('unavailable', 'Locks are unavailable.', silent[0]);
    }
  }
}

const ignore = (): void => {};

/** The two commands that Redlock sends, under the connection's deadline. */
function withDeadlines(master: RedisConnection): RedisClient {
  const send = (command: string) => (script: string, keyCount: number, rest: string[]) =>
    master.run((client) => client.call(command, [script, keyCount, ...rest]));
  return { evalsha: send('evalsha'), eval: send('eval') } as unknown as RedisClient;
}
