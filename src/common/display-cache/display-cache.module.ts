import { CacheModule } from '@nestjs/cache-manager';
import { Module } from '@nestjs/common';
import { RedisConnections } from '../redis/index.js';
import { DisplayCache } from './display-cache.js';
import { redisStore } from './redis-store.js';

// CACHE_MANAGER is not exported, so it cannot replace one that the host app provides.
@Module({
  imports: [
    CacheModule.registerAsync({
      inject: [RedisConnections],
      useFactory: ({ cache }: RedisConnections) => ({ stores: [redisStore(cache)] }),
    }),
  ],
  providers: [DisplayCache],
  exports: [DisplayCache],
})
export class DisplayCacheModule {}
