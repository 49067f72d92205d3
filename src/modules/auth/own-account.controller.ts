import { Body, Controller, Get, Patch } from '@nestjs/common';
import { ForUsers, LeanRoute, Refuses, Returns, Summary } from '../../common/http/index.js';
import {
  type OwnAccount,
  ownAccountSchema,
  type Rename,
  renameBody,
  UsersService,
} from '../users/index.js';
import { CurrentTokenHash } from './current-token-hash.js';
import { SessionsService } from './sessions.service.js';

/** These routes show or change the user's own row, so a cached session is not proof enough. */
@Controller('v1/me')
@ForUsers()
export class OwnAccountController {
  constructor(
    private readonly sessions: SessionsService,
    private readonly users: UsersService,
  ) {}

  @Get()
  @Summary('Get your account')
  @LeanRoute()
  @Returns(200, ownAccountSchema)
  me(@CurrentTokenHash() tokenHash: string): Promise<OwnAccount> {
    return this.sessions.accountOf(tokenHash);
  }

  @Patch()
  @Summary('Change your nickname')
  @Returns(200, ownAccountSchema)
  @Refuses({ 404: ['not_found'] })
  async rename(
    @CurrentTokenHash() tokenHash: string,
    @Body({ schema: renameBody }) changes: Rename,
  ): Promise<OwnAccount> {
    const { id } = await this.sessions.accountOf(tokenHash);
    const { email, nickname } = await this.users.rename(id, changes.nickname);
    return { id, email, nickname };
  }
}
