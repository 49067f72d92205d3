import { Controller, Get, Query } from '@nestjs/common';
import {
  ForDisplay,
  LeanRoute,
  Public,
  ReadyMade,
  Returns,
  Summary,
} from '../../common/http/index.js';
import { productCache } from '../products/index.js';
import {
  type Availability,
  type AvailabilityQuery,
  availabilityQuery,
  availabilitySchema,
} from './stock.schemas.js';
import { StockService } from './stock.service.js';

@Controller('v1/stock')
@Public()
export class StockController {
  constructor(private readonly stock: StockService) {}

  @Get()
  @Summary('Look up the stock left of several products')
  @ForDisplay({ unless: ({ unavailable }: Availability) => unavailable.length > 0 })
  // With the 500 ms for which the service keeps a figure, it is less than 2 s old.
  @ReadyMade({ keepFor: '1s', dependsOn: [productCache] })
  @LeanRoute()
  @Returns(200, availabilitySchema)
  availability(
    @Query({ schema: availabilityQuery }) { productIds }: AvailabilityQuery,
  ): Promise<Availability> {
    return this.stock.availability(productIds);
  }
}
