import { Body, Controller, Get, Post, Query } from '@nestjs/common';
import {
  ForDisplay,
  HotPath,
  IdParam,
  LeanRoute,
  Public,
  ReadyMade,
  Returns,
  Summary,
} from '../../common/http/index.js';
import { type LeaderboardQuery, leaderboardQuery, productCache } from '../products/index.js';
import {
  type Leader,
  leaderboardSchema,
  type Stats,
  statsSchema,
  type View,
  viewSchema,
} from './view.schemas.js';
import { ViewsService } from './views.service.js';

@Controller('v1')
@Public()
export class ViewsController {
  constructor(private readonly views: ViewsService) {}

  @Post('products/:id/views')
  @Summary('Count a view')
  @HotPath()
  @LeanRoute()
  @Returns(204)
  record(@IdParam() id: number, @Body({ schema: viewSchema }) view: View): Promise<void> {
    return this.views.record(id, view?.visitorId);
  }

  @Get('products/:id/stats')
  @Summary("Get a product's views and visitors")
  @ForDisplay()
  // With a counter's 500 ms flush, a total is less than 2 s old.
  @ReadyMade({ keepFor: '750ms', dependsOn: [productCache] })
  @LeanRoute()
  @Returns(200, statsSchema)
  stats(@IdParam() id: number): Promise<Stats> {
    return this.views.stats(id);
  }

  @Get('leaderboards/views')
  @Summary('Rank products by views')
  @ForDisplay()
  // The flush and the display cache take 1,250 ms of the 2 s for which a ranking may lag.
  @ReadyMade({ keepFor: '100ms', dependsOn: [productCache] })
  @LeanRoute()
  @Returns(200, leaderboardSchema)
  async leaderboard(
    @Query({ schema: leaderboardQuery }) query: LeaderboardQuery,
  ): Promise<{ items: Leader[] }> {
    return { items: await this.views.leaderboard(query) };
  }
}
