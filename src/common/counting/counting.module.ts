import { Module } from '@nestjs/common';
import { Checkpoints } from './checkpoints.js';
import { Counters } from './counters.js';
import { Flusher } from './flusher.js';
import { Intake } from './intake.js';
import { Presences } from './presence/presences.js';
import { CounterTables } from './store/counter-tables.js';
import { RedisFlushes } from './store/redis-flushes.js';
import { RedisMarks } from './store/redis-marks.js';
import { RedisReads } from './store/redis-reads.js';
import { Seeder } from './store/seeder.js';
import { Writers } from './writers.js';

@Module({
  providers: [
    Checkpoints,
    Counters,
    CounterTables,
    Flusher,
    Intake,
    Presences,
    RedisFlushes,
    RedisMarks,
    RedisReads,
    Seeder,
    Writers,
  ],
  exports: [Counters, Presences],
})
export class CountingModule {}
