import { randomUUID } from 'node:crypto';
import { type Eviction, split } from '../invalidation/eviction.js';
import { ReloadKeys } from './reload-keys.js';

export interface OutboxEntry {
  readonly eviction: Eviction;
  /** It was stored before its write, which may still be running. */
  readonly isProvisional: boolean;
}

interface StoredEntry extends Omit<Eviction, 'reload'> {
  /** Keeps equal evictions of different writers apart in the set. */
  readonly id: string;
  readonly provisional?: true;
  /** In base64. */
  readonly reload?: string;
}

/** The members of the outbox's sorted set, as JSON. */
export class OutboxEntries {
  private readonly reloadKeys = new ReloadKeys();
  private readonly instance = randomUUID();

  /** Equal provisional entries of one instance are one entry, which their writes share. */
  encode(eviction: Eviction, provisional?: true): string[] {
    return split(eviction).map((part) => {
      const reload = this.reloadKeys.encode(part)?.toString('base64');
      const stored: StoredEntry = {
        ...part,
        id: provisional ? this.instance : randomUUID(),
        provisional,
        reload,
      };
      return JSON.stringify(stored);
    });
  }

  decode(text: string): OutboxEntry {
    const { cache, tenant, ids, reload, provisional = false } = JSON.parse(text) as StoredEntry;
    const keys = reload ? this.reloadKeys.decode(Buffer.from(reload, 'base64')) : undefined;
    return { eviction: { cache, tenant, ids, reload: keys }, isProvisional: provisional };
  }
}
