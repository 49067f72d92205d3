import { Module } from '@nestjs/common';
import { Settings } from '../lifecycle/index.js';
import { RedisConnections, RedisConnector } from '../redis/index.js';
import { Locks } from './locks.js';
import { Quorum } from './quorum.js';

@Module({
  providers: [
    Locks,
    {
      provide: Quorum,
      inject: [Settings, RedisConnections, RedisConnector],
      async useFactory(
        { lockRedisUrls: urls }: Settings,
        redis: RedisConnections,
        connector: RedisConnector,
      ) {
        const masters = urls.map((url, index) => connector.open(`redis-lock-${index + 1}`, url));
        await Promise.all(masters.map((master) => master.firstAttempt));
        return new Quorum(masters.length > 0 ? masters : [redis.main]);
      },
    },
  ],
  exports: [Locks],
})
export class LockingModule {}
