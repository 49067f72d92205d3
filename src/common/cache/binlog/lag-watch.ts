import { setTimeout as sleep } from 'node:timers/promises';
import type { BinlogSession } from './binlog-session.js';
import { BinlogGap, type BinlogStream } from './binlog-stream.js';
import { type BinlogPosition, isBefore } from './position.js';

/** These two, a tick of the leader and dropping the caches must fit in the promised 2 s. */
const POLL_MS = 250;
const MOST_LAG_MS = 800;

const pause = (milliseconds: number) => sleep(milliseconds, undefined, { ref: false });

/** Whatever was committed before `askedAt` lies before `end`. */
interface Goal {
  readonly askedAt: number;
  readonly end: BinlogPosition;
}

/**
 * Keeps asking where the log ends, and fails a stream that does not get there in time, whether for
 * a huge transaction or a dead connection. It runs beside the leader's work, which a flood of rows
 * slows down too. Its questions are also what keeps the session, and so the lock.
 */
export class LagWatch {
  private readonly goals: Goal[] = [];

  constructor(
    private readonly session: BinlogSession,
    private readonly stream: BinlogStream,
  ) {}

  /** Runs until the stream has failed or is closed. */
  start(): void {
    this.poll().catch((error: Error) => this.stream.fail(error));
  }

  /** The latest moment whose writes all lie before `position`, if later than the last one given. */
  upToDateAt(position: BinlogPosition): number | undefined {
    const reached = this.goals.findLastIndex(({ end }) => !isBefore(position, end)) + 1;
    return this.goals.splice(0, reached).at(-1)?.askedAt;
  }

  private async poll(): Promise<void> {
    while (this.stream.isOpen) {
      const goal = { askedAt: performance.now(), end: await this.session.endOfLog() };
      this.goals.push(goal);
      void this.enforce(goal);
      await pause(POLL_MS);
    }
  }

  private async enforce({ end }: Goal): Promise<void> {
    // In two halves, so that a stall of this process is not blamed on the stream.
    await pause(MOST_LAG_MS / 2);
    await pause(MOST_LAG_MS / 2);
    if (isBefore(this.stream.position, end)) {
      this.stream.fail(new BinlogGap('The follower fell behind'));
    }
  }
}
