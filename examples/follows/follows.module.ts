import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { Migrations } from 'breakwater';
import { UsersModule } from 'breakwater/modules';
import { CreateFollows1798761600000 } from './create-follows.js';
import { FollowCounts } from './follow-counts.js';
import { Follow } from './follow.entity.js';
import { OwnFollowsController, PublicFollowsController } from './follows.controller.js';
import { FollowsService } from './follows.service.js';

@Migrations(CreateFollows1798761600000)
@Module({
  imports: [TypeOrmModule.forFeature([Follow]), UsersModule],
  controllers: [OwnFollowsController, PublicFollowsController],
  providers: [FollowsService, FollowCounts],
})
export class FollowsModule {}
