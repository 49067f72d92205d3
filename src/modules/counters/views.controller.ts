import { Body, Controller, Get, Post, Query } from '@nestjs/common';
import {
  HotPath,
  IdParam,
  type LeaderboardQuery,
  leaderboardQuery,
  Public,
  Returns,
  WithShortcut,
} from '../../common/http/index.js';
import { ViewShortcut } from './view-shortcut.js';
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
  @HotPath()
  @WithShortcut(ViewShortcut)
  @Returns(204)
  record(@IdParam() id: number, @Body({ schema: viewSchema }) view: View): Promise<void> {
    return this.views.record(id, view?.visitorId);
  }

  @Get('products/:id/stats')
  @Returns(200, statsSchema)
  stats(@IdParam() id: number): Promise<Stats> {
    return this.views.stats(id);
  }

  @Get('leaderboards/views')
  @Returns(200, leaderboardSchema)
  async leaderboard(
    @Query({ schema: leaderboardQuery }) query: LeaderboardQuery,
  ): Promise<{ items: Leader[] }> {
    return { items: await this.views.leaderboard(query) };
  }
}
