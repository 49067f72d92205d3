import { Injectable } from '@nestjs/common';
import { Transactional } from '../../common/database/index.js';
import { Problem } from '../../common/http/index.js';
import { type Credentials, UserCredentials } from '../users/index.js';
import type { ChangePassword, NewSession, SignIn } from './auth.schemas.js';
import { PasswordHasher } from './password-hasher.js';
import { SessionsService } from './sessions.service.js';

/**
 * Beyond this many, a sign-in ends the user's oldest session, so one request can always end them
 * all.
 */
const MAX_SESSIONS = 100;

/**
 * Opens a session in exchange for a password. The package does not export it, since the limits on
 * password guesses are in `AuthController`.
 *
 * It opens sessions under the user's row lock, which `AccountsService` takes to end them. So a
 * racing sign-in either comes first and is ended too, or sees the change and is refused.
 */
@Injectable()
export class PasswordSignIn {
  constructor(
    private readonly credentials: UserCredentials,
    private readonly sessions: SessionsService,
    private readonly passwords: PasswordHasher,
  ) {}

  async signIn({ email, password }: SignIn): Promise<NewSession> {
    const user = await this.credentials.find({ email });
    const isRight = await this.passwords.verify(password, user?.passwordHash);
    const session = user && isRight && (await this.openIfUnchanged(user));
    if (!session) throw new Problem(401, 'invalid_credentials', 'The email or password is wrong.');
    return session;
  }

  /**
   * Ends all the user's sessions, including the current one, which may be stolen. Returns a new
   * session.
   */
  async changePassword(id: number, change: ChangePassword): Promise<NewSession> {
    const user = await this.credentials.find({ id });
    const isRight = await this.passwords.verify(change.currentPassword, user?.passwordHash);
    const session =
      user &&
      isRight &&
      (await this.openIfUnchanged(user, await this.passwords.hash(change.newPassword)));
    // Not 401, which a client takes to mean that it has been signed out.
    if (!session) throw new Problem(403, 'wrong_password', 'The current password is wrong.');
    return session;
  }

  /**
   * The password was verified without a lock, since hashing is slow. So check under the lock that
   * the stored hash is still the same.
   */
  @Transactional()
  private async openIfUnchanged(
    { id, passwordHash }: Credentials,
    newPasswordHash?: string,
  ): Promise<NewSession | undefined> {
    const current = (await this.credentials.lock([id])).get(id);
    if (current?.passwordHash !== passwordHash) return undefined;
    if (current.status !== 'active') {
      throw new Problem(403, 'account_disabled', 'This account has been disabled.');
    }
    if (newPasswordHash) await this.credentials.update(id, { passwordHash: newPasswordHash });
    await this.sessions.endAll(id, { spare: newPasswordHash ? 0 : MAX_SESSIONS - 1 });
    const [session] = await this.sessions.open([id]);
    return session;
  }
}
