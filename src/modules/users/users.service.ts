import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, type Repository } from 'typeorm';
import { PagePart } from '../../common/aggregation/index.js';
import { Batched } from '../../common/batching/index.js';
import { CachedRead, DelayedEvict } from '../../common/cache/index.js';
import { isDuplicateKey } from '../../common/database/index.js';
import { found, newestFirst, type Page, toPage } from '../../common/http/index.js';
import { emailTaken } from './email.js';
import { accountErased, ErasureHooks } from './erasure-hooks.js';
import { homePage } from './home-page.js';
import { profiles } from './profiles.cache.js';
import { User } from './user.entity.js';
import type { Account, AccountsQuery, OwnAccount, Profile } from './users.schemas.js';

/** What decides whether a user may sign in. */
export type Credentials = Pick<User, 'id' | 'passwordHash' | 'status'>;

interface NewUser {
  readonly email: string;
  readonly nickname: string;
  readonly passwordHash: string;
}

const CREDENTIALS = { id: true, passwordHash: true, status: true };

@Injectable()
export class UsersService {
  constructor(
    @InjectRepository(User) private readonly users: Repository<User>,
    private readonly erasureHooks: ErasureHooks,
  ) {}

  @PagePart(homePage, 'profile')
  @CachedRead(profiles)
  async findProfile(id: number): Promise<Profile | null> {
    return (await this.loadProfiles([id])).get(id) ?? null;
  }

  /** A 404 if there is no such user. */
  async getProfile(id: number): Promise<Profile> {
    return found(await this.findProfile(id), 'user');
  }

  @CachedRead(profiles, { many: true })
  async findProfiles(ids: number[]): Promise<Map<number, Profile>> {
    return this.loadProfiles(ids);
  }

  /** Not cached, which keeps emails out of Redis. */
  async findAccounts(ids: number[]): Promise<Map<number, Account>> {
    const users = await this.users.findBy({ id: In(ids) });
    return new Map(users.map((user) => [user.id, toAccount(user)]));
  }

  async getAccount(id: number): Promise<Account> {
    return toAccount(found(await this.users.findOneBy({ id }), 'user'));
  }

  /** Reads the primary, since the user who is searched for may have been imported a moment ago. */
  async listAccounts(query: AccountsQuery): Promise<Page<Account>> {
    const { email: emailKey, externalId } = query;
    const where = { ...(emailKey && { emailKey }), ...(externalId && { externalId }) };
    return toPage(await this.users.find(newestFirst(query, where)), query, toAccount);
  }

  async findCredentials(by: { id: number } | { email: string }): Promise<Credentials | null> {
    const where = 'id' in by ? { id: by.id } : { emailKey: by.email };
    return this.users.findOne({ select: CREDENTIALS, where });
  }

  async erasedAmong(ids: number[]): Promise<Set<number>> {
    const where = { id: In(ids), status: 'erased' as const };
    return new Set((await this.users.find({ select: { id: true }, where })).map(({ id }) => id));
  }

  /** Keeps these users' passwords and statuses as they are until the caller's transaction ends. */
  async lockCredentials(ids: number[]): Promise<Map<number, Credentials>> {
    const users = await this.users.find({
      select: CREDENTIALS,
      where: { id: In(ids) },
      order: { id: 'ASC' },
      lock: { mode: 'pessimistic_write' },
    });
    return new Map(users.map((user) => [user.id, user]));
  }

  /**
   * Holds an erasure off until the caller's transaction ends, so that it finds what that stores
   * about the user. A 404 if there is no such user, and a 409 if they have been erased.
   */
  async lockUnlessErased(id: number): Promise<void> {
    const { status } = found((await this.lockCredentials([id])).get(id), 'user');
    if (status === 'erased') throw accountErased();
  }

  /** Leaves the user's sessions as they are: `AccountsService` ends them as well. */
  async setCredentials(id: number, change: Partial<Omit<Credentials, 'id'>>): Promise<void> {
    await this.users.update(id, change);
  }

  @DelayedEvict(profiles, { key: (created: OwnAccount) => created.id })
  async create({ email, nickname, passwordHash }: NewUser): Promise<OwnAccount> {
    try {
      const user = { email, nickname, passwordHash, origin: 'signup' as const };
      const { identifiers } = await this.users.insert(user);
      return { id: Number(identifiers[0]?.id), email, nickname };
    } catch (error) {
      throw isDuplicateKey(error, 'users_email') ? emailTaken('email') : error;
    }
  }

  @DelayedEvict(profiles)
  async rename(id: number, nickname: string): Promise<Account> {
    // A request that was let in just before an erasure must not put a name back.
    await this.users.update({ id, status: 'active' }, { nickname });
    return this.getAccount(id);
  }

  /** The row stays, so that orders and ledgers still add up. Its email is free again. */
  @DelayedEvict(profiles)
  async erase(id: number): Promise<void> {
    await this.users.update(id, {
      email: null,
      nickname: 'Erased user',
      externalId: null,
      passwordHash: null,
      status: 'erased',
    });
    await this.erasureHooks.run(id);
  }

  @Batched()
  private async loadProfiles(ids: number[]): Promise<Map<number, Profile>> {
    const select = { id: true, nickname: true };
    const users = await this.users.find({ select, where: { id: In(ids) } });
    return new Map(users.map(({ id, nickname }) => [id, { id, nickname }]));
  }
}

function toAccount({ id, emailKey, nickname, externalId, status, createdAt }: User): Account {
  return { id, email: emailKey, nickname, externalId, status, createdAt };
}
