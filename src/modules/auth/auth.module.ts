import { Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { TypeOrmModule } from '@nestjs/typeorm';
import { Migrations } from '../../common/database/index.js';
import { KeysModule } from '../keys/index.js';
import { UsersModule } from '../users/index.js';
import { AccessGuard } from './access.guard.js';
import { AccountsService } from './accounts.service.js';
import { AdminAuthController } from './admin-auth.controller.js';
import { AuthController } from './auth.controller.js';
import { GuessLimits } from './guess-limits.js';
import { IdTokenSignIn } from './id-tokens/id-token-sign-in.js';
import { Identities } from './id-tokens/identities.js';
import { IdentityProvider } from './id-tokens/identity-provider.js';
import { KnownAddresses } from './known-addresses.js';
import { CreateIdentities1798761600160 } from './migrations/create-identities.js';
import { CreateKnownAddresses1798761600161 } from './migrations/create-known-addresses.js';
import { CreateSessions1798675200110 } from './migrations/create-sessions.js';
import { OwnAccountController } from './own-account.controller.js';
import { PasswordHasher } from './password-hasher.js';
import { PasswordSignIn } from './password-sign-in.js';
import { SessionSweeper } from './session-sweeper.js';
import { Session } from './session.entity.js';
import { SessionsService } from './sessions.service.js';
import { SignInService } from './sign-in.service.js';

@Migrations(
  CreateSessions1798675200110,
  CreateIdentities1798761600160,
  CreateKnownAddresses1798761600161,
)
@Module({
  imports: [TypeOrmModule.forFeature([Session]), KeysModule, UsersModule],
  controllers: [AuthController, OwnAccountController, AdminAuthController],
  providers: [
    AccountsService,
    GuessLimits,
    Identities,
    IdentityProvider,
    IdTokenSignIn,
    KnownAddresses,
    PasswordHasher,
    PasswordSignIn,
    SessionsService,
    SessionSweeper,
    SignInService,
    { provide: APP_GUARD, useClass: AccessGuard },
  ],
  exports: [AccountsService, SignInService],
})
export class AuthModule {}
