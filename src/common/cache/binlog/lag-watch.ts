import { setTimeout as sleep } from 'node:timers/promises';
import { BinlogGap, type BinlogPosition } from '../../database/index.js';
import type { BinlogSession } from './binlog-session.js';
import type { BinlogStream } from './binlog-stream.js';
import { isBefore } from './position.js';

/** A poll, the checks of a flood, a tick of the leader and the drop must fit in the promised 2 s. */
const POLL_MS = 250;
const CHECK_MS = 400;
const MOST_FLOODED_CHECKS = 2;
/** A stream that has read this much between two checks is behind for the log's sheer volume. */
const FLOOD_BYTES = 256 * 1024;
/** For any other cause, such as a dead connection. About as long as a change of leader may take. */
const MOST_CHECKS = 12;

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

  /**
   * Only a flood is worth skipping at once. A stream that is still connecting, or waits for a busy
   * process or a stalled server, would be no faster after the drop, whose reloads add to the load:
   * each new stream would fail in turn. Checks are counted, so a stall of this process is just one.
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
