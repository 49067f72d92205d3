import { Problem } from '../../common/http/index.js';
import { emailTaken } from './email.js';
import type { User } from './user.entity.js';
import type { ImportEntry } from './users.schemas.js';

export type KnownUser = Pick<User, 'id' | 'emailKey' | 'nickname' | 'externalId' | 'origin'>;

export interface ImportPlan {
  /** For each entry, its user after the import. */
  readonly users: KnownUser[];
  /** The users whose email changes, or who get an external id for the first time. */
  readonly changed: KnownUser[];
}

/** Refuses a request that gives one external id two emails, or one email two external ids. */
export function assertConsistent(entries: readonly ImportEntry[]): void {
  const emailOf = new Map<string, string>();
  const externalIdOf = new Map<string, string>();
  for (const [index, { email, externalId }] of entries.entries()) {
    if (!externalId) continue;
    const agrees =
      (emailOf.get(externalId) ?? email) === email &&
      (externalIdOf.get(email) ?? externalId) === externalId;
    if (!agrees) {
      const message = 'An earlier user in this request pairs this email or externalId differently';
      throw Problem.invalid({ field: `users.${index}`, message });
    }
    emailOf.set(externalId, email);
    externalIdOf.set(email, externalId);
  }
}

/**
 * The entries that match no user, each email once. They are sorted by email, so that concurrent
 * imports lock rows in the same order.
 */
export function newcomers(
  entries: readonly ImportEntry[],
  known: readonly KnownUser[],
): ImportEntry[] {
  const { byEmail, byExternalId } = indexed(known);
  const moving = entries.filter(({ externalId }) => byExternalId.has(externalId));
  const claimed = new Set(moving.map(({ email }) => email));
  const fresh = new Map<string, ImportEntry>();
  for (const entry of entries) {
    if (byEmail.has(entry.email) || claimed.has(entry.email)) continue;
    const first = fresh.get(entry.email) ?? entry;
    fresh.set(entry.email, { ...first, externalId: first.externalId ?? entry.externalId });
  }
  return [...fresh.values()].sort((a, b) => (a.email < b.email ? -1 : 1));
}

/** Matches each entry on its external id, or else its email. `known` includes the newcomers. */
export function planImport(
  entries: readonly ImportEntry[],
  known: readonly KnownUser[],
): ImportPlan {
  const { byEmail, byExternalId } = indexed(known.map((user) => ({ ...user })));
  const changed = new Set<KnownUser>();

  for (const [index, { email, externalId }] of entries.entries()) {
    if (!externalId) continue;
    const holder = byEmail.get(email);
    const user = byExternalId.get(externalId) ?? (holder?.externalId ? undefined : holder);
    if (!user || (holder && holder !== user)) throw emailTaken(`users.${index}.email`);
    if (user.emailKey === email && user.externalId === externalId) continue;
    // The user's old email stays in `byEmail`, so nobody else can take it in the same import.
    changed.add(Object.assign(user, { emailKey: email, externalId }));
    byEmail.set(email, user);
  }

  const users = entries.map(({ email }, index) => {
    const user = byEmail.get(email);
    if (user?.origin !== 'import' || user.emailKey !== email) {
      throw emailTaken(`users.${index}.email`);
    }
    return user;
  });
  return { users, changed: [...changed] };
}

function indexed(users: readonly KnownUser[]) {
  const linked = users.filter(({ externalId }) => externalId);
  return {
    byEmail: new Map(users.map((user) => [user.emailKey, user])),
    byExternalId: new Map<unknown, KnownUser>(linked.map((user) => [user.externalId, user])),
  };
}
