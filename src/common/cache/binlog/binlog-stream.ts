import { randomInt } from 'node:crypto';
import type { Socket } from 'node:net';
import ZongJi, { type AnyBinlogEvent, type UpdateRowsEvent } from '@vlasky/zongji';
import type { ConnectionOptions } from 'mysql2';
import type { FollowedCache } from '../cache-registry.js';
import type { TableRow } from '../define-cache.js';
import type { Eviction } from '../invalidation/eviction.js';
import type { Cascade } from './cascades.js';
import { Changes } from './changes.js';
import type { BinlogPosition } from './position.js';

const POSITION_GONE = 1236;
const EVENTS = ['tablemap', 'writerows', 'updaterows', 'deleterows', 'query'];
const NEW_CASCADE = /\bon\s+(delete|update)\s+(cascade|set\s+null)\b/i;

/** What zongji's typings leave out of a row event. An UPDATE has two images. */
interface RowImages {
  readonly numberOfColumns: number;
  readonly columns_present_bitmap: Buffer;
  readonly columns_present_bitmap2?: Buffer;
}

type StreamError = Error & { errno?: number; fatal?: boolean; context?: StreamError };

/** The binlog cannot be read from where the follower stands, or not in time. */
export class BinlogGap extends Error {}

/** Reads the binlog from a position. Rows of tables that no cache depends on are not decoded. */
export class BinlogStream {
  private readonly client: ZongJi;
  private readonly database: string;
  private readonly changes: Changes;
  private failure: Error | undefined;

  constructor(
    connection: ConnectionOptions,
    followed: readonly FollowedCache[],
    cascades: readonly Cascade[],
    private readonly from: BinlogPosition,
  ) {
    const { database = '' } = connection;
    const names = [
      ...followed.map(({ table }) => table.name),
      ...cascades.map(({ table }) => table),
    ];
    // A server that ignores the case of names logs them in lower case.
    const tables = names.flatMap((name) => [name, name.toLowerCase()]);
    this.database = database;
    this.changes = new Changes(database, followed, cascades);
    this.client = new ZongJi(connection);
    this.client.on('error', (error) => this.fail(classify(error)));
    this.client.on('binlog', (event) => this.handle(event));
    this.client.start({
      // The server drops the older of two readers with one id.
      serverId: randomInt(2 ** 30, 2 ** 31),
      filename: from.file,
      position: from.offset,
      includeEvents: EVENTS,
      includeSchema: { [database]: tables, [database.toLowerCase()]: tables },
    });
  }

  get isOpen(): boolean {
    return this.failure === undefined;
  }

  /** Unlike the position, this also moves within a transaction. */
  get bytesRead(): number {
    return this.socket?.bytesRead ?? 0;
  }

  /** The end of the last transaction that has been read whole. */
  get position(): BinlogPosition {
    const { filename = this.from.file, position = this.from.offset } = this.client.options;
    return { file: filename, offset: position };
  }

  /** The evictions since the last call, and a position from which none of the rest is missed. */
  take(): { evictions: Eviction[]; position: BinlogPosition } {
    if (this.failure) throw this.failure;
    return { evictions: this.changes.take(), position: this.position };
  }

  /** Stops reading at once. `take` then throws the first reason given. */
  fail(reason: Error): void {
    if (this.failure) return;
    this.failure = reason;
    const { socket } = this;
    this.client.stop();
    // `stop` only ends our side, and would go on decoding the megabytes that are on their way.
    socket?.destroy();
  }

  close(): void {
    this.fail(new Error('The stream is closed'));
  }

  private get socket(): Socket | undefined {
    return (this.client.connection as { stream?: Socket } | null)?.stream;
  }

  private handle(event: AnyBinlogEvent): void {
    if ('query' in event) {
      if (event.query !== 'BEGIN') this.changes.addStatement(event.schema, event.query);
      if (event.schema === this.database && NEW_CASCADE.test(event.query)) {
        this.fail(new BinlogGap('A foreign key has been added'));
      }
    } else if ('rows' in event) {
      const table = event.tableMap[event.tableId]?.tableName ?? '';
      const type = event.getTypeName();
      if (lacksColumns(event as unknown as RowImages)) this.changes.addUnknownRows(table);
      if (type === 'UpdateRows') this.changes.addUpdated(table, (event as UpdateRowsEvent).rows);
      else if (type === 'DeleteRows') this.changes.addDeleted(table, event.rows as TableRow[]);
      else this.changes.addRows(table, event.rows as TableRow[]);
    }
  }
}

/** A session may set `binlog_row_image` for itself, and a column left out then reads as NULL. */
function lacksColumns(event: RowImages): boolean {
  const { numberOfColumns, columns_present_bitmap: first, columns_present_bitmap2: second } = event;
  for (let column = 0; column < numberOfColumns; column++) {
    const isIn = (bitmap: Buffer) => (bitmap.readUInt8(column >> 3) >> (column & 7)) & 1;
    if (!isIn(first) || (second && !isIn(second))) return true;
  }
  return false;
}

/** A server's error has a number, and a lost connection is fatal. The rest are undecodable events. */
function classify(reported: StreamError): Error {
  // Node wraps an error from another realm, as under Jest.
  const error = reported.context ?? reported;
  const isGap = error.errno === POSITION_GONE || (error.errno === undefined && !error.fatal);
  return isGap
    ? new BinlogGap('The binlog cannot be read from its checkpoint', { cause: error })
    : error;
}
