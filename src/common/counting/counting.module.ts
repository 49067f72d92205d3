import { Module } from '@nestjs/common';
import { ActiveWriters } from './active-writers.js';
import { Monitoring } from './background/monitoring.js';
import { Scheduler } from './background/scheduler.js';
import { ShutdownSteps } from './background/shutdown-steps.js';
import { StartupRecovery } from './background/startup-recovery.js';
import { Checkpoints } from './checkpoints.js';
import { Counters } from './counters.js';
import { IncrementBuffer } from './increment-buffer.js';
import { Presences } from './presence/presences.js';
import { CounterTables } from './store/counter-tables.js';
import { RedisFlushes } from './store/redis-flushes.js';
import { CheckpointTokens } from './store/checkpoint-tokens.js';
import { RedisReads } from './store/redis-reads.js';
import { Reloader } from './store/reloader.js';
import { RemovalTable } from './store/removal-table.js';
import { RemovedKeys } from './store/removed-keys.js';
import { VisitorTables } from './store/visitor-tables.js';

@Module({
  providers: [
    ActiveWriters,
    Checkpoints,
    CheckpointTokens,
    Counters,
    CounterTables,
    IncrementBuffer,
    Monitoring,
    Presences,
    RedisFlushes,
    RedisReads,
    Reloader,
    RemovalTable,
    RemovedKeys,
    Scheduler,
    ShutdownSteps,
    StartupRecovery,
    VisitorTables,
  ],
  exports: [Counters, Presences],
})
export class CountingModule {}
