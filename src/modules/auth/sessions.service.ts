import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, type Repository } from 'typeorm';
import { Batched } from '../../common/batching/index.js';
import { CachedRead, Caches, defineCache, DelayedEvict } from '../../common/cache/index.js';
import { Database } from '../../common/database/index.js';
import { Clock, toMilliseconds } from '../../common/lifecycle/index.js';
import { hashToken, newToken } from '../access/index.js';
import { generationOf, MAX_ID, OnIdReused, REUSED, type ReusedId } from '../ids/index.js';
import type { OwnAccount } from '../users/index.js';
import type { NewSession } from './auth.schemas.js';
import { notSignedIn } from './not-signed-in.js';
import { Session } from './session.entity.js';

export interface KnownSession {
  readonly userId: number;
  /**
   * In milliseconds since the epoch. A cache entry may outlive the session, so readers must check
   * this.
   */
  readonly expiresAt: number;
}

interface AccountRow {
  readonly hash: string;
  readonly id: string;
  readonly email: string | null;
  readonly nickname: string;
}

const sessions = defineCache<string, KnownSession>({
  name: 'session',
  // Every signed-in request needs one, and an entry is small.
  localSize: 100_000,
  // When another program deletes a user, drop the whole cache: the user's row does not say which
  // sessions were theirs.
  table: { name: 'users', key: () => null, dropOnDelete: true },
  checksPerMinute: 1,
});

/** Leaves out a session whose user another program has deleted, perhaps to give the id to another. */
const FROM_SESSIONS = `FROM sessions JOIN users ON users.id = user_id
  WHERE token_hash IN (?) AND user_id <= ${MAX_ID} AND NOT ${generationOf('users')} <=> ${REUSED}`;

const LIFETIME_MS = toMilliseconds('30d', 'A session');

/**
 * Beyond this many, a sign-in ends the user's oldest session, so one request can always end them
 * all.
 */
const MAX_SESSIONS = 100;

/** Sessions live in MySQL, so they outlive Redis, and are read through the cache by token hash. */
@Injectable()
export class SessionsService {
  constructor(
    @InjectRepository(Session) private readonly sessions: Repository<Session>,
    private readonly database: Database,
    private readonly caches: Caches,
    private readonly clock: Clock,
  ) {}

  /** Returns what `find` would if that is in this instance's memory, and otherwise `undefined`. */
  peek(tokenHash: string): KnownSession | null | undefined {
    return this.caches.peek(sessions, tokenHash);
  }

  @CachedRead(sessions)
  async find(tokenHash: string): Promise<KnownSession | null> {
    return (await this.load([tokenHash])).get(tokenHash) ?? null;
  }

  /**
   * The account of the session's user, or a 401. It reads the session from MySQL together with the
   * user's row, since another program may have replaced that row since the session was cached.
   */
  async accountOf(tokenHash: string): Promise<OwnAccount> {
    const account = (await this.loadAccounts([tokenHash])).get(tokenHash);
    if (!account) throw notSignedIn();
    return account;
  }

  /**
   * The caller must hold the users' row locks, so that `endAll` misses none of these sessions.
   * There is nothing to evict, since nobody can have looked up a token before it existed.
   */
  async open(userIds: number[]): Promise<NewSession[]> {
    const expiresAt = new Date(this.clock.now() + LIFETIME_MS);
    const opened = userIds.map((userId) => ({ userId, token: newToken(), expiresAt }));
    await this.sessions.insert(
      opened.map(({ token, ...session }) => ({ ...session, tokenHash: hashToken(token) })),
    );
    return opened;
  }

  /** Like `open`, for a user who may have too many sessions already. */
  async openAnother(userId: number): Promise<NewSession> {
    await this.endAll(userId, { spare: MAX_SESSIONS - 1 });
    const [session] = await this.open([userId]);
    return session!;
  }

  @DelayedEvict(sessions, { keys: (_: void, tokenHashes: string[]) => tokenHashes })
  async end(tokenHashes: string[]): Promise<void> {
    await this.sessions.delete({ tokenHash: In(tokenHashes) });
  }

  /**
   * Ends the user's sessions, except the newest `spare`. The caller must hold the user's row lock.
   */
  async endAll(userId: number, { spare = 0 } = {}): Promise<void> {
    const all = await this.sessions.find({ where: { userId }, order: { expiresAt: 'DESC' } });
    if (all.length > spare) await this.end(all.slice(spare).map(({ tokenHash }) => tokenHash));
  }

  @OnIdReused('users')
  async endEarlierUsers({ id }: ReusedId): Promise<void> {
    await this.endAll(id);
  }

  @Batched()
  private async load(tokenHashes: string[]): Promise<Map<string, KnownSession>> {
    const rows = await this.database.query<{ hash: string; id: string; expiresAt: Date }>(
      `SELECT token_hash AS hash, user_id AS id, expires_at AS expiresAt ${FROM_SESSIONS}`,
      [tokenHashes],
    );
    return new Map(
      rows.map(({ hash, id, expiresAt }) => [
        hash,
        { userId: Number(id), expiresAt: expiresAt.getTime() },
      ]),
    );
  }

  @Batched()
  private async loadAccounts(tokenHashes: string[]): Promise<Map<string, OwnAccount>> {
    const rows = await this.database.query<AccountRow>(
      `SELECT token_hash AS hash, user_id AS id, email_key AS email, nickname
       ${FROM_SESSIONS} AND expires_at > ?`,
      [tokenHashes, this.clock.date()],
    );
    return new Map(
      rows.map(({ hash, id, email, nickname }) => [
        hash,
        { id: Number(id), email: email?.normalize() ?? null, nickname },
      ]),
    );
  }
}
