import { Injectable } from '@nestjs/common';
import { type Redis, ReplyError } from 'ioredis';
import { PeriodicTasks, TimeLimits } from '../lifecycle/index.js';
import { Outage } from '../observability/index.js';
import {
  type RedisConnection,
  RedisConnections,
  type RedisScript,
  type ScriptArgument,
} from '../redis/index.js';
import { UnavailableError } from '../resilience/index.js';
import {
  type ReplicaCounts,
  countReplicas,
  hasAppendOnlyFile,
  whyNotDurable,
} from './durability-check.js';

/**
 * After a replica fails to acknowledge a write in time, its master is skipped for this long.
 * Otherwise every append would wait for the same timeout before going to MySQL.
 */
const LAG_PAUSE_MS = 2_000;

/** What the last durability check found on one master. */
interface CheckResult {
  fault: string | undefined;
  replicas?: ReplicaCounts;
  hasFile?: boolean;
  laggingUntil: number;
}

/** Writes to a Redis master only if it has passed the durability check, and otherwise throws. */
@Injectable()
export class DurableRedis {
  private readonly needsReplica: boolean;
  private readonly outage = new Outage('Buffering in Redis');
  /** Keyed by socket: after a reconnect the server may be another one, or have other settings. */
  private readonly checkResults = new WeakMap<object, CheckResult>();
  private connection: RedisConnection;

  constructor(
    private readonly connections: RedisConnections,
    private readonly tasks: PeriodicTasks,
    private readonly limits: TimeLimits,
  ) {
    this.connection = connections.main;
    this.needsReplica = connections.main.address.topology !== 'single';
  }

  /** Why writes to some or all masters are being refused, or `undefined` if none are. */
  get fault(): string | undefined {
    if (!this.connection.isUp) return 'Redis is unavailable';
    return this.connection
      .masters()
      .map((master) => this.faultOf(master))
      .find(Boolean);
  }

  /**
   * Starts the periodic checks. Not in the constructor, so that an app with no buffer runs none.
   */
  async start(): Promise<void> {
    // WAIT blocks its connection, so it must not share one with other commands.
    if (this.needsReplica) this.connection = this.connections.dedicated(this.connections.main);
    await this.connection.firstAttempt;
    const { durabilityCheckMs } = this.limits;
    const task = this.tasks.schedule('Redis durability check', durabilityCheckMs, () =>
      this.checkAll(),
    );
    this.connection.client.on('ready', () => void task.runNow());
    await task.runNow();
  }

  /**
   * If this rejects, the script may still have run, but its writes must not be treated as durable.
   */
  async write<Reply>(
    script: RedisScript<Reply>,
    keys: readonly [string, ...string[]],
    args: readonly ScriptArgument[],
  ): Promise<Reply> {
    const master = this.connection.masterOf(keys[0]);
    const fault = this.faultOf(master);
    if (fault) throw new UnavailableError('unavailable', fault);
    if (!this.needsReplica) return this.connection.script(script, keys, args);

    // WAIT covers only the writes sent before it on the same socket, so send both together. Use
    // EVAL, not EVALSHA: after a NOSCRIPT error the script would be resent after the WAIT.
    const result = this.checkResults.get(master.stream)!;
    const { expected } = result.replicas!;
    const { replicaWaitMs } = this.limits;
    const [reply, acknowledged] = await this.connection.run(
      () =>
        Promise.all([
          master.call('eval', [script.source, keys.length, ...keys, ...args]),
          master.wait(expected, replicaWaitMs),
        ]),
      { timeoutMs: replicaWaitMs + 1_000 },
    );
    if (acknowledged >= expected) return reply as Reply;
    result.laggingUntil = performance.now() + LAG_PAUSE_MS;
    throw new UnavailableError('unavailable', 'A replica did not acknowledge the write.');
  }

  private faultOf(master: Redis): string | undefined {
    const result = master.status === 'ready' ? this.checkResults.get(master.stream) : undefined;
    if (!result) return 'Redis is unavailable';
    return performance.now() < result.laggingUntil ? "Redis's replicas lag" : result.fault;
  }

  private async checkAll(): Promise<void> {
    const masters = this.connection.masters().filter(({ status }) => status === 'ready');
    // Ignore failures: a master that cannot be reached is already logged by its connection.
    await Promise.allSettled(masters.map((master) => this.check(master)));
    const { fault } = this;
    if (fault) this.outage.begin(`${fault}, so buffered writes go straight to MySQL`);
    else this.outage.end();
  }

  private async check(master: Redis): Promise<void> {
    const { stream } = master;
    const [info, setting] = await this.connection.run(() =>
      Promise.all([
        unlessForbidden(master.info()),
        unlessForbidden(master.config('GET', 'appendfsync')),
      ]),
    );
    const result = this.checkResults.get(stream) ?? { fault: undefined, laggingUntil: 0 };
    if (this.needsReplica) {
      result.replicas = countReplicas(info ?? '', result.replicas, performance.now());
    }
    const hasFile = (result.hasFile = hasAppendOnlyFile(info ?? '', result.hasFile ?? false));
    result.fault =
      info === undefined
        ? 'Redis needs to allow INFO'
        : whyNotDurable({ info, hasFile, appendfsync: setting?.[1], replicas: result.replicas });
    this.checkResults.set(stream, result);
  }
}

async function unlessForbidden<T>(reply: Promise<T>): Promise<T | undefined> {
  try {
    return await reply;
  } catch (error) {
    const isForbidden =
      error instanceof ReplyError && /^(NOPERM|ERR)\b/.test((error as Error).message);
    if (isForbidden) return undefined;
    throw error;
  }
}
