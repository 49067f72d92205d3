import { Controller, Get, Query } from '@nestjs/common';
import { Public, Returns } from '../../common/http/index.js';
import { BestSellers } from './best-sellers.js';
import {
  type BestSellerList,
  type BestSellersQuery,
  bestSellersQuery,
  bestSellersSchema,
} from './sales.schemas.js';

@Controller('v1/leaderboards/sales')
@Public()
export class SalesController {
  constructor(private readonly bestSellers: BestSellers) {}

  @Get()
  @Returns(200, bestSellersSchema)
  top(@Query({ schema: bestSellersQuery }) query: BestSellersQuery): Promise<BestSellerList> {
    return this.bestSellers.top(query);
  }
}
