import { Controller, Get, Query } from '@nestjs/common';
import {
  CurrentUser,
  ForUsers,
  type Page,
  pageOf,
  type PageQuery,
  pageQuery,
  Returns,
  Summary,
} from '../../common/http/index.js';
import { CouponsService } from './coupons.service.js';
import { couponSchema, type CouponView, type Ledger, ledgerSchema } from './rewards.schemas.js';
import { RewardsService } from './rewards.service.js';

@Controller('v1/me')
@ForUsers()
export class RewardsController {
  constructor(
    private readonly rewards: RewardsService,
    private readonly coupons: CouponsService,
  ) {}

  @Get('points')
  @Summary('Get your points and their ledger')
  @Returns(200, ledgerSchema)
  ledger(
    @CurrentUser() userId: number,
    @Query({ schema: pageQuery }) query: PageQuery,
  ): Promise<Ledger> {
    return this.rewards.ledgerOf(userId, query);
  }

  @Get('coupons')
  @Summary('List your coupons')
  @Returns(200, pageOf(couponSchema))
  listCoupons(
    @CurrentUser() userId: number,
    @Query({ schema: pageQuery }) query: PageQuery,
  ): Promise<Page<CouponView>> {
    return this.coupons.list(userId, query);
  }
}
