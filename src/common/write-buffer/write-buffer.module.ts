import { Module } from '@nestjs/common';
import { Migrations } from '../database/index.js';
import { BufferRegistry } from './buffer-registry.js';
import { DeadLetterTable } from './dead-letter-table.js';
import { DeadLetters } from './dead-letters.js';
import { DurableRedis } from './durable-redis.js';
import { EntryCodec } from './entry-codec.js';
import { CreateDeadLetters1798675200059 } from './migrations/create-dead-letters.js';
import { WriteBuffers } from './write-buffers.js';

@Migrations(CreateDeadLetters1798675200059)
@Module({
  providers: [BufferRegistry, DeadLetters, DeadLetterTable, DurableRedis, EntryCodec, WriteBuffers],
  exports: [DeadLetters, WriteBuffers],
})
export class WriteBufferModule {}
