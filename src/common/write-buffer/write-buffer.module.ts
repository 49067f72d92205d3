import { Module } from '@nestjs/common';
import { Migrations } from '../database/index.js';
import { BufferRegistry } from './buffer-registry.js';
import { DeadLetterTable } from './dead-letter-table.js';
import { DeadLetters } from './dead-letters.js';
import { DurableRedis } from './durable-redis.js';
import { CreateDeadLetters1798675200059 } from './migrations/create-dead-letters.js';
import { WriteBuffers } from './write-buffers.js';

@Migrations(CreateDeadLetters1798675200059)
@Module({
  providers: [BufferRegistry, DeadLetters, DeadLetterTable, DurableRedis, WriteBuffers],
  exports: [DeadLetters, WriteBuffers],
})
export class WriteBufferModule {}
