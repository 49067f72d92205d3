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
import { type Followers, followersOf, hasAppendOnlyFile, whyUnfit } from './fitness.js';

/** How long a master whose replicas fell behind is spared, so that callers do not all wait on it. */
const LAG_PAUSE_MS = 2_000;

interface Verdict {
  fault: string | undefined;
  followers?: Followers;
  hasFile?: boolean;
  laggingUntil: number;
}

/** Writes to Redis only where the write will outlive a crash, and says so when it may not. */
@Injectable()
export class DurableRedis {
  private readonly needsReplica: boolean;
  private readonly unfitness = new Outage('Buffering in Redis');
  /** By socket: after a reconnect it may be another server, or one with other settings. */
  private readonly verdicts = new WeakMap<object, Verdict>();
  private connection: RedisConnection;

  constructor(
    private readonly connections: RedisConnections,
    private readonly tasks: PeriodicTasks,
    private readonly limits: TimeLimits,
  ) {
    this.connection = connections.main;
    this.needsReplica = connections.main.address.topology !== 'single';
  }

  /** Why some or all writes are being turned down, if they are. */
  get fault(): string | undefined {
    if (!this.connection.isUp) return 'Redis is unavailable';
    return this.connection
      .masters()
      .map((master) => this.faultOf(master))
      .find(Boolean);
  }

  /** Not in the constructor, so that an app with no buffer pays nothing. */
  async start(): Promise<void> {
    // WAIT blocks its connection.
    if (this.needsReplica) this.connection = this.connections.dedicated(this.connections.main);
    await this.connection.firstAttempt;
    const { durabilityCheckMs } = this.limits;
    const probe = this.tasks.schedule('Redis fitness', durabilityCheckMs, () => this.probe());
    this.connection.client.on('ready', () => void probe.runNow());
    await probe.runNow();
  }

  /** If this rejects, the script may have run, but nothing may be promised on the strength of it. */
  async write<Reply>(
    script: RedisScript<Reply>,
    keys: readonly [string, ...string[]],
    args: readonly ScriptArgument[],
  ): Promise<Reply> {
    const master = this.connection.masterOf(keys[0]);
    const fault = this.faultOf(master);
    if (fault) throw new UnavailableError('unavailable', fault);
    if (!this.needsReplica) return this.connection.script(script, keys, args);

    // WAIT vouches only for what its own socket sent before it. So both leave together, and the
    // script goes in full: by hash it could be refused, and sent again after the WAIT.
    const verdict = this.verdicts.get(master.stream)!;
    const { expected } = verdict.followers!;
    const { replicaWaitMs } = this.limits;
    const [reply, replicas] = await this.connection.run(
      () =>
        Promise.all([
          master.call('eval', [script.source, keys.length, ...keys, ...args]),
          master.wait(expected, replicaWaitMs),
        ]),
      { timeoutMs: replicaWaitMs + 1_000 },
    );
    if (replicas >= expected) return reply as Reply;
    verdict.laggingUntil = performance.now() + LAG_PAUSE_MS;
    throw new UnavailableError('unavailable', 'A replica did not acknowledge the write.');
  }

  private faultOf(master: Redis): string | undefined {
    const verdict = master.status === 'ready' ? this.verdicts.get(master.stream) : undefined;
    if (!verdict) return 'Redis is unavailable';
    return performance.now() < verdict.laggingUntil ? "Redis's replicas lag" : verdict.fault;
  }

  private async probe(): Promise<void> {
    const masters = this.connection.masters().filter(({ status }) => status === 'ready');
    // One that cannot be reached is reported by its connection.
    await Promise.allSettled(masters.map((master) => this.examine(master)));
    const { fault } = this;
    if (fault) this.unfitness.begin(`${fault}, so buffered writes go straight to MySQL`);
    else this.unfitness.end();
  }

  private async examine(master: Redis): Promise<void> {
    const { stream } = master;
    const [info, setting] = await this.connection.run(() =>
      Promise.all([
        unlessForbidden(master.info()),
        unlessForbidden(master.config('GET', 'appendfsync')),
      ]),
    );
    const verdict = this.verdicts.get(stream) ?? { fault: undefined, laggingUntil: 0 };
    if (this.needsReplica) {
      verdict.followers = followersOf(info ?? '', verdict.followers, performance.now());
    }
    const hasFile = (verdict.hasFile = hasAppendOnlyFile(info ?? '', verdict.hasFile ?? false));
    verdict.fault =
      info === undefined
        ? 'Redis needs to allow INFO'
        : whyUnfit({ info, hasFile, appendfsync: setting?.[1], followers: verdict.followers });
    this.verdicts.set(stream, verdict);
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
