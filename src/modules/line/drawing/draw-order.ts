import { createHmac } from 'node:crypto';

/** One for each value of a ticket's first byte. */
const BUCKETS = 256;
/** As many of the following bytes as a number holds exactly. */
const KEY_BYTES = 6;

/** Two lists of numbers take a fraction of the memory that an object for each entrant would. */
interface Bucket {
  readonly keys: number[];
  readonly userIds: number[];
}

/**
 * Puts entrants in order: those who joined in time by their tickets, and then the others by when
 * they joined. It sorts a small bucket at a time, so a million never block the event loop for long.
 */
export class DrawOrder {
  private readonly early = Array.from({ length: BUCKETS }, (): Bucket => ({
    keys: [],
    userIds: [],
  }));
  private readonly late: Bucket = { keys: [], userIds: [] };

  constructor(
    private readonly seed: string,
    private readonly cutoffMs: number,
  ) {}

  add(userId: number, acceptedAtMs: number): void {
    const ticket = acceptedAtMs < this.cutoffMs ? this.ticketOf(userId) : undefined;
    const bucket = ticket ? this.early[ticket[0]!]! : this.late;
    bucket.keys.push(ticket ? ticket.readUIntBE(1, KEY_BYTES) : acceptedAtMs);
    bucket.userIds.push(userId);
  }

  /** The user ids in order, in lists of at most `size`. */
  *inLists(size: number): Generator<number[]> {
    let list: number[] = [];
    for (const bucket of [...this.early, this.late]) {
      for (const userId of this.sorted(bucket)) {
        if (list.push(userId) < size) continue;
        yield list;
        list = [];
      }
    }
    if (list.length > 0) yield list;
  }

  private sorted(bucket: Bucket): number[] {
    const { keys, userIds } = bucket;
    const breakTie = (a: number, b: number) =>
      bucket === this.late ? a - b : this.ticketOf(userIds[a]!).compare(this.ticketOf(userIds[b]!));
    return [...keys.keys()]
      .sort((a, b) => keys[a]! - keys[b]! || breakTie(a, b))
      .map((index) => userIds[index]!);
  }

  /** The published rule, with which anyone can check the draw. */
  private ticketOf(userId: number): Buffer {
    return createHmac('sha256', this.seed).update(String(userId)).digest();
  }
}
