import { setTimeout as sleep } from 'node:timers/promises';
import { BinlogGap, type BinlogPosition } from '../../database/index.js';
import type { BinlogSession } from './binlog-session.js';
import type { BinlogStream } from './binlog-stream.js';
import { isBefore } from './position.js';

/**
 * When the binlog grows faster than it can be read, the caches must be dropped within the promised
 * 2 s. That time covers one poll, two checks, one pass of the leader's loop and the eviction.
 */
const POLL_MS = 250;
const CHECK_MS = 400;
const MOST_FLOODED_CHECKS = 2;
/**
 * A stream that reads this much between two checks and is still behind is flooded: the binlog is
 * growing faster than it can be read.
 */
const FLOOD_BYTES = 256 * 1024;
/**
 * The limit for a stream that is behind but not flooded, as on a dead connection. It is about as
 * long as a change of leader may take.
 */
const MOST_CHECKS = 12;

const pause = (milliseconds: number) => sleep(milliseconds, undefined, { ref: false });

/** Whatever was committed before `askedAt` lies before `end`. */
interface Goal {
  readonly askedAt: number;
  readonly end: BinlogPosition;
}

/**
 * Polls MySQL for the end of the binlog, and fails a stream that does not reach that end in time,
 * whether because of a huge transaction or a dead connection. It has its own timer, since a flood
 * of rows slows the leader's loop too. The polls also keep the session from being closed as idle,
 * which would release the leader's lock.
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

  /**
   * The latest moment such that every write committed before it lies before `position`. Returns
   * nothing if that has not advanced since the last call.
   */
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

  /**
   * Failing the stream drops the caches and skips to the end of the binlog, which helps at once
   * only in a flood. A stream that is still connecting, or is waiting for a busy process or a
   * stalled server, would be no faster after that, and reloading the caches would add to the load.
   * The limits count checks and not seconds, so that a long pause of this process uses up only one.
   */
  private async enforce({ end }: Goal): Promise<void> {
    const { stream } = this;
    let flooded = 0;
    for (let checks = 0; checks < MOST_CHECKS && flooded < MOST_FLOODED_CHECKS; checks++) {
      const before = stream.bytesRead;
      await pause(CHECK_MS);
      if (!stream.isOpen || !isBefore(stream.position, end)) return;
      if (stream.bytesRead - before >= FLOOD_BYTES) flooded++;
    }
    stream.fail(new BinlogGap('The follower fell behind'));
  }
}
