import { Body, Controller, Get, Post, Query } from '@nestjs/common';
import { CurrentUser, fields, ForUsers, Returns, Summary } from 'breakwater/modules';
import {
  type CheckIn,
  checkInSchema,
  type Month,
  type MonthQuery,
  monthQuery,
  monthSchema,
} from './check-ins.schemas.js';
import { CheckInsService } from './check-ins.service.js';

@Controller('v1/me/check-ins')
@ForUsers()
export class CheckInsController {
  constructor(private readonly checkIns: CheckInsService) {}

  @Post()
  @Summary('Check in for today')
  @Returns(200, checkInSchema)
  checkIn(
    @CurrentUser() userId: number,
    @Body({ schema: fields.noBody }) _body: unknown,
  ): Promise<CheckIn> {
    return this.checkIns.checkIn(userId);
  }

  @Get()
  @Summary('Get your check-ins and streak')
  @Returns(200, monthSchema)
  month(
    @CurrentUser() userId: number,
    @Query({ schema: monthQuery }) { month }: MonthQuery,
  ): Promise<Month> {
    return this.checkIns.monthOf(userId, month);
  }
}
