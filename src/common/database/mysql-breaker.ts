import { promisify } from 'node:util';
import type { ConnectionOptions } from 'mysql2';
import { withTimeout } from '../lifecycle/index.js';
import { Outage } from '../observability/index.js';
import { ConnectionPool, sever } from './connection-pool.js';

const PING_TIMEOUT_MS = 2_000;

/**
 * Decides whether a server is there, by pinging it on a connection of its own. No request ever
 * serves as the probe, and neither a slow statement nor a refused one can open the breaker.
 */
export class MysqlBreaker {
  private readonly pool: ConnectionPool;
  private readonly outage: Outage;
  private readonly listeners: (() => void)[] = [];

  constructor(name: string, connection: ConnectionOptions) {
    this.pool = new ConnectionPool({ connection, size: 1, statementLimitSeconds: 1 });
    this.outage = new Outage(name);
  }

  get isOpen(): boolean {
    return this.outage.active;
  }

  onOpen(listener: () => void): void {
    this.listeners.push(listener);
  }

  async probe(): Promise<void> {
    const started = performance.now();
    try {
      await this.ping().catch((error: unknown) => {
        // One connection that was killed says nothing of the server.
        if (performance.now() - started < PING_TIMEOUT_MS / 2) return this.ping();
        throw error;
      });
      this.outage.end();
    } catch (error) {
      if (this.isOpen) return;
      this.outage.begin(error);
      for (const listener of this.listeners) listener();
    }
  }

  close(): Promise<void> {
    return this.pool.close();
  }

  private async ping(): Promise<void> {
    const connection = await this.pool.acquire();
    try {
      const answered = promisify(connection.ping.bind(connection))();
      await withTimeout(answered, PING_TIMEOUT_MS, () => new Error('no answer to a ping'));
      connection.release();
    } catch (error) {
      sever(connection, new Error('ping failed'));
      throw error;
    }
  }
}
