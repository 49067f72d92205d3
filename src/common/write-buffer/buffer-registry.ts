import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Batchers } from '../batching/index.js';
import { DatabaseAdapter } from '../database/index.js';
import { DecoratedMethods } from '../decorating/index.js';
import { PeriodicTasks, Shutdown, UnsettledWork } from '../lifecycle/index.js';
import { Locks } from '../locking/index.js';
import { Health, Metrics } from '../observability/index.js';
import { RedisConnections } from '../redis/index.js';
import { TransactionContext } from '../transactions/index.js';
import { DeadLetterTable } from './dead-letter-table.js';
import type { WriteBuffer } from './define-write-buffer.js';
import { DRAINS } from './drains.decorator.js';
import { DurableRedis } from './durable-redis.js';
import { EntryCodec } from './entry-codec.js';
import { type BufferServices, RunningBuffer } from './running-buffer.js';

/** Runs a buffer for each `@Drains` method, whether or not this instance ever appends to it. */
@Injectable()
export class BufferRegistry implements OnModuleInit {
  private readonly services: BufferServices;
  private buffers: Map<string, RunningBuffer<unknown>> | undefined;

  constructor(
    private readonly methods: DecoratedMethods,
    private readonly health: Health,
    private readonly unsettled: UnsettledWork,
    database: DatabaseAdapter,
    transactions: TransactionContext,
    redis: RedisConnections,
    durable: DurableRedis,
    deadLetters: DeadLetterTable,
    codec: EntryCodec,
    batchers: Batchers,
    locks: Locks,
    tasks: PeriodicTasks,
    shutdown: Shutdown,
    metrics: Metrics,
  ) {
    const foundation = { database, transactions, redis, batchers, locks, tasks, shutdown, metrics };
    this.services = { ...foundation, durable, deadLetters, codec };
  }

  async onModuleInit(): Promise<void> {
    if (this.all().size > 0) await this.services.durable.start();
  }

  named(name: string): RunningBuffer<unknown> | undefined {
    return this.all().get(name);
  }

  of<Item>(definition: WriteBuffer<Item>): RunningBuffer<Item> {
    const buffer = this.named(definition.name) as RunningBuffer<Item> | undefined;
    if (buffer?.definition === definition) return buffer;
    throw new Error(
      `This definition of write buffer "${definition.name}" has no drain. Mark a method of a singleton provider with @Drains.`,
    );
  }

  /** Built on first use, since another module's `onModuleInit` may append before ours has run. */
  private all(): Map<string, RunningBuffer<unknown>> {
    return (this.buffers ??= this.discover());
  }

  private discover(): Map<string, RunningBuffer<unknown>> {
    const buffers = new Map<string, RunningBuffer<unknown>>();
    for (const { name, metadata, invoke } of this.methods.find<WriteBuffer<unknown>>(DRAINS)) {
      if (buffers.has(metadata.name)) {
        throw new Error(
          `${name} is a second drain for a write buffer named "${metadata.name}". Give each buffer its own name, and one @Drains method.`,
        );
      }
      const buffer = new RunningBuffer(metadata, invoke, this.services);
      buffers.set(metadata.name, buffer);
      this.health.register(`buffer-${metadata.name}`, () => buffer.health);
      this.unsettled.register(() => buffer.drainer.drainAll());
    }
    return buffers;
  }
}
