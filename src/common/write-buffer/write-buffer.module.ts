import { Module } from '@nestjs/common';
import { BufferRegistry } from './buffer-registry.js';
import { DeadLetterTable } from './dead-letter-table.js';
import { DeadLetters } from './dead-letters.js';
import { DurableRedis } from './durable-redis.js';
import { EntryCodec } from './entry-codec.js';
import { WriteBuffers } from './write-buffers.js';

@Module({
  providers: [BufferRegistry, DeadLetters, DeadLetterTable, DurableRedis, EntryCodec, WriteBuffers],
  exports: [DeadLetters, WriteBuffers],
})
export class WriteBufferModule {}
