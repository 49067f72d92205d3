import { Module } from '@nestjs/common';
import { Settings, Shutdown, TimeLimits } from '../lifecycle/index.js';
import { Health, Metrics } from '../observability/index.js';
import { RedisConnections } from './redis-connections.js';

@Module({
  providers: [
    {
      provide: RedisConnections,
      inject: [Settings, Shutdown, Metrics, Health, TimeLimits],
      async useFactory(...parts: ConstructorParameters<typeof RedisConnections>) {
        const connections = new RedisConnections(...parts);
        await Promise.all([connections.main.firstAttempt, connections.cache.firstAttempt]);
        return connections;
      },
    },
  ],
  exports: [RedisConnections],
})
export class RedisModule {}
