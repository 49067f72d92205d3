import { Body, Controller, Get, Post, Query } from '@nestjs/common';
import type { Online } from 'breakwater';
import {
  ForAdmins,
  Idempotency,
  IdempotencyKey,
  IdParam,
  type RequestKey,
  Returns,
  Summary,
} from 'breakwater/modules';
import { Activity } from './activity.js';
import {
  type Active,
  activeSchema,
  type DayQuery,
  dayQuery,
  type MakeUp,
  type MakeUpBody,
  makeUpBody,
  makeUpSchema,
  onlineSchema,
} from './check-ins.schemas.js';
import { CheckInsService } from './check-ins.service.js';

@Controller('v1/admin')
@ForAdmins()
export class AdminCheckInsController {
  constructor(
    private readonly checkIns: CheckInsService,
    private readonly activity: Activity,
    private readonly idempotency: Idempotency,
  ) {}

  @Get('activity/daily')
  @Summary("Count a day's active users")
  @Returns(200, activeSchema)
  daily(@Query({ schema: dayQuery }) { day }: DayQuery): Promise<Active> {
    return this.activity.activeOn(day);
  }

  @Get('activity/online')
  @Summary('See who is online')
  @Returns(200, onlineSchema)
  online(): Promise<Online> {
    return this.activity.online();
  }

  @Post('users/:id/check-ins')
  @Summary('Make up a missed check-in')
  @Returns(201, makeUpSchema)
  makeUp(
    @IdParam() userId: number,
    @IdempotencyKey() key: RequestKey,
    @Body({ schema: makeUpBody }) body: MakeUpBody,
  ): Promise<MakeUp> {
    return this.idempotency.once(key, body, {
      create: () => this.checkIns.makeUp(userId, body.day),
      find: (day) => this.checkIns.describeMakeUp(userId, day),
    });
  }
}
