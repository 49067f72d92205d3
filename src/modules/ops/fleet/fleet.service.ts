import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { PeriodicTasks, Shutdown } from '../../../common/lifecycle/index.js';
import { UnavailableError } from '../../../common/resilience/index.js';
import { Board } from './board.js';
import type { FleetView, HotKeys } from './fleet.schemas.js';
import { Sampler } from './sampler.js';
import { type PostedSnapshot, summarise } from './snapshot.js';

const POST_EVERY_MS = 1_000;
/** By this age, a new board has had a post from every instance, even a busy one. */
const GATHER_MS = 2 * POST_EVERY_MS;

/** Posts this instance's snapshot each second, and answers for all of them. */
@Injectable()
export class FleetService implements OnApplicationBootstrap {
  constructor(
    private readonly sampler: Sampler,
    private readonly board: Board,
    private readonly tasks: PeriodicTasks,
    private readonly shutdown: Shutdown,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    const { sampler, board } = this;
    await sampler.measure();
    this.tasks.schedule('fleet snapshot', POST_EVERY_MS, () => unlessRedisIsAway(this.report()));
    this.shutdown.on('leave', () => unlessRedisIsAway(board.withdraw(sampler.instanceId)));
  }

  async view(): Promise<FleetView> {
    const [fleet, backlog] = await Promise.all([this.gather(), this.sampler.backlog()]);
    return { ...fleet, backlog };
  }

  async hotKeys(): Promise<HotKeys> {
    const { complete, hotKeys } = await this.gather();
    return { complete, items: hotKeys };
  }

  private async report(): Promise<void> {
    await this.sampler.measure();
    if (await this.board.isWatched()) await this.board.post(await this.sampler.snapshot());
  }

  private async gather(): Promise<Omit<FleetView, 'backlog'>> {
    const posted = await unlessRedisIsAway(this.readBoard());
    const own = await this.sampler.snapshot();
    const others = posted?.filter(({ snapshot }) => snapshot.id !== own.id) ?? [];
    const summary = summarise([{ snapshot: own, ageMs: 0 }, ...others]);
    // One instance's traffic must never pass for the fleet's.
    return posted ? { complete: true, ...summary } : { complete: false, ...summary, traffic: null };
  }

  /** The first to watch waits for the posts, rather than see a fleet of one. */
  private async readBoard(): Promise<PostedSnapshot[] | undefined> {
    const first = await this.board.watch();
    if (first.upForMs >= GATHER_MS) return first.posted;
    await sleep(GATHER_MS - Math.max(first.upForMs, 0));
    const second = await this.board.watch();
    const wasLostMeanwhile = second.upForMs < POST_EVERY_MS;
    return wasLostMeanwhile ? undefined : second.posted;
  }
}

/** The connection logs its own outage. */
function unlessRedisIsAway<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => {
    if (error instanceof UnavailableError) return undefined;
    throw error;
  });
}
