import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { Migrations } from '../../common/database/index.js';
import { UniqueIds } from '../../common/timeline/index.js';
import { IdsModule } from '../ids/index.js';
import { AdminUsersController } from './admin-users.controller.js';
import { AccountEvents } from './account-events.js';
import { AccountHooks } from './account-hooks.js';
import { ImportRows } from './importing/import-rows.js';
import { UserImportService } from './importing/user-import.service.js';
import { CreateUsers1798675200100 } from './migrations/create-users.js';
import { UserCredentials } from './user-credentials.js';
import { User } from './user.entity.js';
import { UsersService } from './users.service.js';

@Migrations(CreateUsers1798675200100)
@UniqueIds('users')
@Module({
  imports: [TypeOrmModule.forFeature([User]), IdsModule],
  controllers: [AdminUsersController],
  providers: [
    AccountEvents,
    AccountHooks,
    ImportRows,
    UserCredentials,
    UsersService,
    UserImportService,
  ],
  exports: [UserCredentials, UsersService],
})
export class UsersModule {}
