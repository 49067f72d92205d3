import { Module } from '@nestjs/common';
import { Migrations } from '../database/index.js';
import { BinlogFollower } from './binlog/binlog-follower.js';
import { BinlogLeader } from './binlog/binlog-leader.js';
import { Checkpoints } from './binlog/checkpoints.js';
import { CacheRegistry } from './cache-registry.js';
import { CacheStartup } from './cache-startup.js';
import { Caches } from './caches.js';
import { CreateCacheTables1798675200020 } from './create-cache-tables.js';
import { Evictor } from './invalidation/evictor.js';
import { InvalidationLog } from './invalidation/invalidation-log.js';
import { LocalLease } from './invalidation/local-lease.js';
import { LogReader } from './invalidation/log-reader.js';
import { Outbox } from './invalidation/outbox.js';
import { Sweeper } from './invalidation/sweeper.js';
import { AddOutboxTenant1798761600000 } from './migrations/add-outbox-tenant.js';
import { SharedStore } from './shared/shared-store.js';
import { Switchover } from './switchover.js';

@Migrations(CreateCacheTables1798675200020, AddOutboxTenant1798761600000)
@Module({
  providers: [
    BinlogFollower,
    BinlogLeader,
    CacheRegistry,
    Caches,
    CacheStartup,
    Checkpoints,
    Evictor,
    InvalidationLog,
    LocalLease,
    LogReader,
    Outbox,
    SharedStore,
    Sweeper,
    Switchover,
  ],
  exports: [CacheRegistry, Caches, Evictor],
})
export class CacheModule {}
