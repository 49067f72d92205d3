import { CacheModule } from '@nestjs/cache-manager';
import { Module } from '@nestjs/common';
import { RedisConnections } from '../redis/index.js';
import { RedisBudget, RedisBudgetModule } from '../redis-budget/index.js';
import { DisplayCache } from './display-cache.js';
import { DisplayEntries } from './display-entries.js';
import { DisplayMemory } from './display-memory.js';
import { redisStore } from './redis-store.js';

// CACHE_MANAGER is not exported, so it cannot replace one that the host app provides.
@Module({
  imports: [
    CacheModule.registerAsync({
      imports: [RedisBudgetModule],
      inject: [RedisConnections, RedisBudget],
      useFactory: ({ cache }: RedisConnections, budget: RedisBudget) => ({
        stores: [redisStore(new DisplayEntries(cache, budget))],
      }),
    }),
  ],
  providers: [DisplayCache, DisplayMemory],
  exports: [DisplayCache, DisplayMemory],
})
export class DisplayCacheModule {}
