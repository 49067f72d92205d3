import { Logger } from '@nestjs/common';
import type { ConnectionOptions, RowDataPacket } from 'mysql2';
import { type PeriodicTasks, withTimeout } from '../../lifecycle/index.js';
import { Outage } from '../../observability/index.js';
import { ConnectionPool, sever } from './connection-pool.js';
import { mysqlUnavailable } from '../../database/index.js';

const PING_TIMEOUT_MS = 2_000;
const PING_INTERVAL = '250ms';
const PING = 'SELECT @@server_id AS id, @@read_only AS server, @@innodb_read_only AS engine';
const READ_ONLY = 'read-only';

const isOff = (setting: unknown) => ['0', 'OFF'].includes(String(setting));

/**
 * Decides whether a server is there, by pinging it on a connection of its own. No request ever
 * serves as the probe, and neither a slow statement nor a refused one can open the breaker.
 */
export class MysqlBreaker {
  private readonly pool: ConnectionPool;
  private readonly outage: Outage;
  private readonly listeners = { open: [] as (() => void)[], switchover: [] as (() => void)[] };
  /** The id of the server that last answered, unless it took no writes. */
  private lastServer: string | undefined;
  private isPinging = false;

  constructor(
    private readonly name: string,
    connection: ConnectionOptions,
    private readonly role: 'primary' | 'replica',
    private readonly tasks: PeriodicTasks,
  ) {
    this.pool = new ConnectionPool({ connection, size: 1, statementLimitSeconds: 3 });
    this.outage = new Outage(name);
  }

  /** The first call starts the pings, so an app that never asks sends none. */
  isOpen(): boolean {
    this.startPinging();
    return this.outage.active;
  }

  startPinging(): void {
    if (this.isPinging) return;
    this.isPinging = true;
    this.tasks.schedule(`${this.name} probe`, PING_INTERVAL, () => this.probe());
  }

  get isReadOnly(): boolean {
    return this.lastServer === READ_ONLY;
  }

  /**
   * A `switchover` is when the primary's address may have come to lead to another server. The old
   * one can stay up, read-only, and would go on answering the connections that it has.
   */
  on(event: 'open' | 'switchover', listener: () => void): void {
    this.listeners[event].push(listener);
  }

  /** Call before the first connection, or a switchover ahead of the first probe would be missed. */
  async identifyServer(): Promise<void> {
    this.lastServer = await this.ping().catch((error) => Promise.reject(mysqlUnavailable(error)));
  }

  close(): Promise<void> {
    return this.pool.close();
  }

  private async probe(): Promise<void> {
    const started = performance.now();
    try {
      const server = await this.ping().catch((error: unknown) => {
        // One connection that was killed says nothing of the server.
        if (performance.now() - started < PING_TIMEOUT_MS / 2) return this.ping();
        throw error;
      });
      const isNew = server !== READ_ONLY && server !== this.lastServer;
      this.lastServer = server;
      this.outage.end();
      if (!isNew || this.role === 'replica') return;
      new Logger('Breakwater').warn(`Server ${server} is now MySQL's primary: connecting anew.`);
      this.tell('switchover');
    } catch (error) {
      if (this.outage.active) return;
      this.outage.begin(error);
      this.tell('open');
    }
  }

  private async ping(): Promise<string> {
    const connection = await this.pool.acquire();
    try {
      const [[row]] = await withTimeout(
        connection.promise().query<RowDataPacket[]>(PING),
        PING_TIMEOUT_MS,
        () => new Error('no answer to a ping'),
      );
      const isWritable = isOff(row!.server) && isOff(row!.engine);
      // Only a new connection can find where the address leads now.
      if (!isWritable && this.role === 'primary') connection.end();
      else connection.release();
      return isWritable ? String(row!.id) : READ_ONLY;
    } catch (error) {
      sever(connection, new Error('ping failed'));
      throw error;
    }
  }

  private tell(event: 'open' | 'switchover'): void {
    for (const listener of this.listeners[event]) listener();
  }
}
