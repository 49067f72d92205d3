import { setTimeout as sleep } from 'node:timers/promises';
import { Controller, Logger } from '@nestjs/common';
import { Ctx, EventPattern, RmqContext, type RmqOptions, Transport } from '@nestjs/microservices';
import type { Channel, Message } from 'amqplib';
import { RowChanges } from 'breakwater';

const PATTERN = 'row-change';
const RETRY_AFTER_MS = 1_000;

/** All instances share one queue, since whichever applies a message evicts on all of them. */
export function rowChangesQueue(url: string): RmqOptions {
  return {
    transport: Transport.RMQ,
    options: {
      urls: [url],
      queue: 'row-changes',
      queueOptions: { durable: true },
      noAck: false,
      // Messages that are applied at the same time share one eviction.
      prefetchCount: 200,
      // Nest discards a message over its own limit, and the eviction would be lost with it.
      maxMessageSize: Infinity,
      // The tools do not wrap their messages in Nest's { pattern, data }.
      deserializer: { deserialize: (data: unknown) => ({ pattern: PATTERN, data }) },
    },
  };
}

@Controller()
export class RowChangesConsumer {
  private readonly logger = new Logger(RowChangesConsumer.name);

  constructor(private readonly changes: RowChanges) {}

  @EventPattern(PATTERN)
  async consume(@Ctx() context: RmqContext): Promise<void> {
    const channel = context.getChannelRef() as Channel;
    const message = context.getMessage() as Message;
    try {
      // The bytes, because the payload that Nest parsed has rounded any integer beyond 2^53.
      await this.changes.apply(message.content);
    } catch (error) {
      this.logger.warn(`A row change goes back to the queue: ${String(error)}`);
      // RabbitMQ delivers it again at once, so without a pause this would be a hot loop.
      await sleep(RETRY_AFTER_MS);
      return channel.nack(message, false, true);
    }
    channel.ack(message);
  }
}
