import { Controller, Get, Query } from '@nestjs/common';
import {
  ForDisplay,
  LeanRoute,
  Public,
  ReadyMade,
  Returns,
  Summary,
} from '../../common/http/index.js';
import { type LeaderboardQuery, leaderboardQuery, productCache } from '../products/index.js';
import { BestSellers } from './best-sellers.js';
import { type BestSellerList, bestSellersSchema } from './sales.schemas.js';

@Controller('v1/leaderboards/sales')
@Public()
export class SalesController {
  constructor(private readonly bestSellers: BestSellers) {}

  @Get()
  @Summary('Rank products by units sold')
  @ForDisplay()
  @ReadyMade({ keepFor: '100ms', dependsOn: [productCache] })
  @LeanRoute()
  @Returns(200, bestSellersSchema)
  top(@Query({ schema: leaderboardQuery }) query: LeaderboardQuery): Promise<BestSellerList> {
    return this.bestSellers.top(query);
  }
}
