import { Module } from '@nestjs/common';
import { Settings } from '../lifecycle/index.js';
import { RedisConnections } from './redis-connections.js';
import { RedisConnector } from './redis-connector.js';

@Module({
  providers: [
    RedisConnector,
    {
      provide: RedisConnections,
      inject: [RedisConnector, Settings],
      async useFactory(...parts: ConstructorParameters<typeof RedisConnections>) {
        const connections = new RedisConnections(...parts);
        await Promise.all([connections.main.firstAttempt, connections.cache.firstAttempt]);
        return connections;
      },
    },
  ],
  exports: [RedisConnections, RedisConnector],
})
export class RedisModule {}
