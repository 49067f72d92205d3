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
 * The circuit breaker of one MySQL server. It opens when pings fail, and sends them on a separate
 * connection. So no request is used as a probe, and a slow or refused statement cannot open it.
 */
export class MysqlBreaker {
  private readonly pool: ConnectionPool;
  private readonly outage: Outage;
  private readonly listeners = { open: [] as (() => void)[], switchover: [] as (() => void)[] };
  /** The `server_id` from the last ping, or READ_ONLY if that server did not accept writes. */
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

  /** The first call starts the pings, so an app that never checks the breaker sends none. */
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
   * `switchover` fires when the primary's address may now point to a different server. Listeners
   * must drop their connections: the old primary can stay up, read-only, and would keep answering
   * on them.
   */
  on(event: 'open' | 'switchover', listener: () => void): void {
    this.listeners[event].push(listener);
  }

  /**
   * Records which server is the primary. Call it before any pool connects, or a switchover that
   * happens before the first ping would go unnoticed.
   */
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
        // A quick failure may mean only that this connection was killed, so try a new one.
        if (performance.now() - started < PING_TIMEOUT_MS / 2) return this.ping();
        throw error;
      });
      const isNew = server !== READ_ONLY && server !== this.lastServer;
      this.lastServer = server;
      this.outage.end();
      if (!isNew || this.role === 'replica') return;
      new Logger('Breakwater').warn(`Server ${server} is now MySQL's primary: connecting anew.`);
      this.emit('switchover');
    } catch (error) {
      if (this.outage.active) return;
      this.outage.begin(error);
      this.emit('open');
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
      // The primary's address may already point to a new server, which only a new connection
      // reaches.
      if (!isWritable && this.role === 'primary') connection.end();
      else connection.release();
      return isWritable ? String(row!.id) : READ_ONLY;
    } catch (error) {
      sever(connection, new Error('ping failed'));
      throw error;
    }
  }

  private emit(event: 'open' | 'switchover'): void {
    for (const listener of this.listeners[event]) listener();
  }
}
