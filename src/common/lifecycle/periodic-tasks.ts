import { Injectable, type OnApplicationBootstrap, SetMetadata } from '@nestjs/common';
import { SchedulerRegistry } from '@nestjs/schedule';
import { DecoratedMethods, type MethodDecoratorFor } from '../decorating/index.js';
import { type Duration, toMilliseconds } from './duration.js';
import { inEmptyContext } from './empty-context.js';
import { PeriodicTask } from './periodic-task.js';
import { Shutdown } from './shutdown.js';

export type { PeriodicTask };

const PERIODIC = Symbol('Periodic');
/** The longest delay that Node supports. It treats a longer one as 1 ms. */
const LONGEST_INTERVAL_MS = 2 ** 31 - 1;

/**
 * Runs the method on every instance at an interval. Unlike `@Interval`, a run never overlaps the
 * last, a failure is logged once until it recovers, and a shutdown waits for the current run.
 *
 * @example
 * @Periodic('1m')
 * async clearExpired(): Promise<void> { … }
 */
export function Periodic(
  every: Duration,
): MethodDecoratorFor<() => Promise<unknown>, 'Make this method async, with no parameters'> {
  return SetMetadata(PERIODIC, toInterval(every, '@Periodic'));
}

@Injectable()
export class PeriodicTasks implements OnApplicationBootstrap {
  // Not injected, since importing ScheduleModule.forRoot() again would run the host's jobs twice.
  private readonly registry = new SchedulerRegistry();
  private readonly tasks: PeriodicTask[] = [];
  private started = false;

  constructor(
    private readonly methods: DecoratedMethods,
    shutdown: Shutdown,
  ) {
    shutdown.on('finish', () => this.stop());
  }

  /** Runs `work` at an interval, from when the app has started until it shuts down. */
  schedule(name: string, every: Duration, work: () => Promise<unknown>): PeriodicTask {
    const task = new PeriodicTask(name, work);
    const interval = toInterval(every, name);
    // A pattern may be started by a request, whose async context its tasks must not keep.
    const timer = inEmptyContext(() => setInterval(() => this.started && task.tick(), interval));
    this.registry.addInterval(`${name} #${this.tasks.push(task)}`, timer.unref());
    return task;
  }

  onApplicationBootstrap(): void {
    for (const { name, metadata, invoke } of this.methods.find<number>(PERIODIC)) {
      this.schedule(name, metadata, invoke);
    }
    this.started = true;
  }

  private async stop(): Promise<void> {
    this.started = false;
    for (const name of this.registry.getIntervals()) this.registry.deleteInterval(name);
    await Promise.all(this.tasks.map((task) => task.stop()));
  }
}

function toInterval(every: Duration, task: string): number {
  const interval = toMilliseconds(every, `The interval of ${task}`);
  if (interval < 1 || interval > LONGEST_INTERVAL_MS) {
    throw new RangeError(`The interval of ${task} must lie between 1 ms and 24 days.`);
  }
  return interval;
}
