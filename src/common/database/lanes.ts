import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import type { MysqlDriver } from 'typeorm/driver/mysql/MysqlDriver.js';
import { PeriodicTasks, Scope, Settings, Shutdown, TimeLimits } from '../lifecycle/index.js';
import { Health, type HealthState, measureBreaker, Metrics } from '../observability/index.js';
import { Callers } from '../resilience/index.js';
import { connectionOptionsOf } from './connection-options.js';
import { LaneQueryRunner } from './lane-query-runner.js';
import { Lane } from './lane.js';
import { MysqlBreaker } from './mysql-breaker.js';

/** A request's wait for a connection, which fits inside its five seconds. */
const REQUEST_WAIT_MS = 2_000;
const BACKGROUND = { statementLimitSeconds: 10, maxWaitMs: 10_000, size: 6 };
const REPLICA_POOL_SIZE = 5;
const PROBE_INTERVAL = '250ms';

/** Sends each of the data source's queries down the lane that the current work has chosen. */
@Injectable()
export class Lanes {
  readonly chosen = new Scope<Lane>();
  readonly primaryBreaker: MysqlBreaker;
  /** Sweeps and drains, which a rush of requests must not starve. */
  readonly background: Lane;
  readonly replicas: readonly Lane[];

  constructor(
    dataSource: DataSource,
    private readonly settings: Settings,
    callers: Callers,
    private readonly tasks: PeriodicTasks,
    private readonly shutdown: Shutdown,
    private readonly metrics: Metrics,
    health: Health,
    { statementSeconds }: TimeLimits,
  ) {
    const forRequests = { statementLimitSeconds: statementSeconds, maxWaitMs: REQUEST_WAIT_MS };
    const primary = this.server('mysql', dataSource);
    const size = settings.guardedPoolSize;
    const foreground = size ? primary.lane('mysql', { ...forRequests, size }) : undefined;
    this.primaryBreaker = primary.breaker;
    this.background = primary.lane('mysql-background', BACKGROUND);
    this.replicas = settings.replicaUrls.map((url, index) => {
      const name = `mysql-replica-${index + 1}`;
      return this.server(name, dataSource, url).lane(name, {
        ...forRequests,
        size: REPLICA_POOL_SIZE,
      });
    });
    health.register('mysql', () => healthOf(primary.breaker));

    const driver = dataSource.driver as MysqlDriver;
    const onOwnPool = driver.createQueryRunner.bind(driver);
    driver.createQueryRunner = (mode) => {
      const lane = this.chosen.current ?? foreground;
      return lane ? new LaneQueryRunner(driver, lane, callers.current) : onOwnPool(mode);
    };
  }

  private server(name: string, dataSource: DataSource, url?: string) {
    const connection = connectionOptionsOf(dataSource, url);
    const breaker = new MysqlBreaker(name, connection, url ? 'replica' : 'primary');
    this.tasks.schedule(`${name} probe`, PROBE_INTERVAL, () => breaker.probe());
    this.shutdown.on('close', () => breaker.close());
    measureBreaker(this.metrics, name, () => breaker.isOpen);
    // Beside the host's own pool, a lane in another zone would shift each TIMESTAMP that it writes.
    const utc = connection.timezone === 'Z' && Boolean(this.settings.guardedPoolSize);
    const lane = (laneName: string, limits: typeof BACKGROUND) => {
      const options = { ...limits, name: laneName, connection, utc };
      const created = new Lane(options, breaker, this.metrics);
      this.shutdown.on('close', () => created.close());
      return created;
    };
    return { breaker, lane };
  }
}

function healthOf({ isOpen, isReadOnly }: MysqlBreaker): HealthState {
  if (isOpen) return { status: 'down' };
  return isReadOnly ? { status: 'down', detail: 'read-only' } : { status: 'up' };
}
