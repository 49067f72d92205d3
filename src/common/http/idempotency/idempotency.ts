import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Database } from '../../database/index.js';
import { keyReused, type RequestKey } from './idempotency-key.js';

export interface IdempotentCreation<Resource> {
  /** Runs in the transaction that records the key, so a refusal is not remembered. */
  readonly create: () => Promise<Resource>;
  /** Returns the resource's current state. If it returns `null`, the key may create a new one. */
  readonly find: (id: string) => Promise<Resource | null>;
}

/** Makes a request that creates something safe to send again. */
@Injectable()
export class Idempotency {
  constructor(private readonly database: Database) {}

  /**
   * @example
   * return this.idempotency.once(key, body, {
   *   create: () => this.articles.create(body),
   *   find: (id) => this.articles.find(Number(id)),
   * });
   */
  async once<Resource extends { id: number | string }>(
    key: RequestKey,
    body: unknown,
    { create, find }: IdempotentCreation<Resource>,
  ): Promise<Resource> {
    const keyHash = digest([key.scope, key.value]);
    const bodyHash = digest(body ?? null);
    const { resource, replayed } = await this.database.transaction(async () => {
      const earlier = await this.lock(keyHash);
      const existing = earlier?.resource_id ? await find(earlier.resource_id) : null;
      if (existing) {
        if (!earlier?.body_hash?.equals(bodyHash)) throw keyReused();
        return { resource: existing, replayed: true };
      }
      const created = await create();
      await this.database.execute(
        'UPDATE idempotency_keys SET body_hash = ?, resource_id = ? WHERE key_hash = ?',
        [bodyHash, String(created.id), keyHash],
      );
      return { resource: created, replayed: false };
    });
    if (replayed) key.markReplayed();
    return resource;
  }

  /** Locks the key's row, so that requests with the same key run one at a time. */
  private async lock(keyHash: Buffer) {
    await this.database.execute(
      'INSERT INTO idempotency_keys (key_hash) VALUES (?) ON DUPLICATE KEY UPDATE key_hash = key_hash',
      [keyHash],
    );
    const [row] = await this.database.query<{
      body_hash: Buffer | null;
      resource_id: string | null;
    }>('SELECT body_hash, resource_id FROM idempotency_keys WHERE key_hash = ?', [keyHash]);
    return row;
  }
}

const digest = (value: unknown): Buffer => hash('sha256', JSON.stringify(value), 'buffer');
