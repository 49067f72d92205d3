import { Injectable } from '@nestjs/common';
import { Transactional } from '../../common/database/index.js';
import { Problem } from '../../common/http/index.js';
import { type Credentials, UsersService } from '../users/index.js';
import type { ChangePassword, NewSession, SignIn } from './auth.schemas.js';
import { PasswordHasher } from './password-hasher.js';
import { SessionsService } from './sessions.service.js';

/** Past this, a sign-in ends the oldest. Nobody can pile up more than one request can end. */
const MAX_SESSIONS = 100;

/**
 * Opens sessions, always under the user's row lock, which `AccountsService` takes to end them. So
 * a racing sign-in either comes first and is ended too, or sees the change and is refused.
 */
@Injectable()
export class SignInService {
  constructor(
    private readonly users: UsersService,
    private readonly sessions: SessionsService,
    private readonly passwords: PasswordHasher,
  ) {}

  async signIn({ email, password }: SignIn): Promise<NewSession> {
    const user = await this.users.findCredentials({ email });
    const isRight = await this.passwords.verify(password, user?.passwordHash);
    const session = user && isRight && (await this.openIfUnchanged(user));
    if (!session) throw new Problem(401, 'invalid_credentials', 'The email or password is wrong.');
    return session;
  }

  /** Ends every session, the caller's too, since a thief may hold a copy. Gives a new one. */
  async changePassword(id: number, change: ChangePassword): Promise<NewSession> {
    const user = await this.users.findCredentials({ id });
    const isRight = await this.passwords.verify(change.currentPassword, user?.passwordHash);
    const session =
      user &&
      isRight &&
      (await this.openIfUnchanged(user, await this.passwords.hash(change.newPassword)));
    // Not 401, which a client takes to mean that it has been signed out.
    if (!session) throw new Problem(403, 'wrong_password', 'The current password is wrong.');
    return session;
  }

  /** For users whom the shop has identified itself. All get a session, or none does. */
  @Transactional()
  async signInTrusted(userIds: number[]): Promise<NewSession[]> {
    const users = await this.users.lockCredentials(userIds);
    const missing = userIds.filter((id) => !users.has(id));
    if (missing.length > 0) {
      throw new Problem(404, 'not_found', 'There is no such user.', { userIds: missing });
    }
    const barred = userIds.filter((id) => users.get(id)?.status !== 'active');
    if (barred.length > 0) {
      const detail = 'A disabled or erased user cannot be signed in.';
      throw new Problem(409, 'account_disabled', detail, { userIds: barred });
    }
    return this.sessions.open(userIds);
  }

  /** Hashing is too slow to hold a lock through, so what was checked is compared once more. */
  @Transactional()
  private async openIfUnchanged(
    { id, passwordHash }: Credentials,
    newPasswordHash?: string,
  ): Promise<NewSession | undefined> {
    const current = (await this.users.lockCredentials([id])).get(id);
    if (current?.passwordHash !== passwordHash) return undefined;
    if (current.status !== 'active') {
      throw new Problem(403, 'account_disabled', 'This account has been disabled.');
    }
    if (newPasswordHash) await this.users.setCredentials(id, { passwordHash: newPasswordHash });
    await this.sessions.endAll(id, { spare: newPasswordHash ? 0 : MAX_SESSIONS - 1 });
    const [session] = await this.sessions.open([id]);
    return session;
  }
}
