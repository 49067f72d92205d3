import { Body, Controller, Delete, Post, Put, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import {
  CurrentUser,
  ForUsers,
  Public,
  Refuses,
  Returns,
  Summary,
} from '../../common/http/index.js';
import { clientAddress, RateLimit } from '../../common/rate-limit/index.js';
import { type OwnAccount, ownAccountSchema } from '../users/index.js';
import { AccountsService } from './accounts.service.js';
import {
  type ChangePassword,
  changePasswordBody,
  type NewSession,
  newSessionSchema,
  type SignIn,
  signInBody,
  type SignUp,
  signUpBody,
} from './auth.schemas.js';
import { CurrentTokenHash } from './current-token-hash.js';
import { IdTokenSignIn } from './id-tokens/id-token-sign-in.js';
import { PasswordSignIn } from './password-sign-in.js';
import { passwordChanges, signInsByAddress, signUpsByAddress } from './rate-limits.js';
import { SessionsService } from './sessions.service.js';

@Controller('v1')
export class AuthController {
  constructor(
    private readonly accounts: AccountsService,
    private readonly passwords: PasswordSignIn,
    private readonly idTokens: IdTokenSignIn,
    private readonly sessions: SessionsService,
  ) {}

  @Post('users')
  @Summary('Sign up')
  @Public()
  @RateLimit(signUpsByAddress)
  @Returns(201, ownAccountSchema)
  @Refuses({ 403: ['signup_closed'], 409: ['email_taken'] })
  signUp(@Body({ schema: signUpBody }) body: SignUp): Promise<OwnAccount> {
    return this.accounts.signUp(body);
  }

  @Post('sessions')
  @Summary('Sign in')
  @Public()
  @RateLimit(signInsByAddress)
  @Returns(201, newSessionSchema)
  @Refuses({
    401: ['invalid_credentials', 'invalid_id_token'],
    403: ['account_disabled', 'oidc_off'],
  })
  signIn(
    @Body({ schema: signInBody }) body: SignIn,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<NewSession> {
    return 'idToken' in body
      ? this.idTokens.signIn(body.idToken)
      : this.passwords.signIn(body, reply);
  }

  @Delete('sessions/current')
  @Summary('Sign out')
  @ForUsers()
  @Returns(204)
  signOut(@CurrentTokenHash() tokenHash: string): Promise<void> {
    return this.sessions.end([tokenHash]);
  }

  @Put('me/password')
  @Summary('Change your password')
  @ForUsers()
  @RateLimit(passwordChanges, { by: 'user' })
  @Returns(200, newSessionSchema)
  @Refuses({ 403: ['wrong_password', 'account_disabled'] })
  changePassword(
    @CurrentUser() userId: number,
    @Body({ schema: changePasswordBody }) body: ChangePassword,
    @Req() request: FastifyRequest,
  ): Promise<NewSession> {
    return this.passwords.changePassword(userId, body, clientAddress(request));
  }
}
