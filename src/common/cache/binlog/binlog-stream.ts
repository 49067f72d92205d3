import { randomInt } from 'node:crypto';
import ZongJi, { type AnyBinlogEvent, type UpdateRowsEvent } from '@vlasky/zongji';
import type { ConnectionOptions } from 'mysql2';
import type { FollowedCache } from '../cache-registry.js';
import type { TableRow } from '../define-cache.js';
import type { Eviction } from '../invalidation/eviction.js';
import { Changes } from './changes.js';
import type { BinlogPosition } from './position.js';

const POSITION_GONE = 1236;
const EVENTS = ['tablemap', 'writerows', 'updaterows', 'deleterows', 'query'];

type StreamError = Error & { errno?: number; fatal?: boolean; context?: StreamError };

/** The binlog cannot be read from where the follower stands, however often it tries. */
export class BinlogGap extends Error {}

/** Reads the binlog from a position. Rows of tables that no cache names are not decoded. */
export class BinlogStream {
  private readonly client: ZongJi;
  private readonly changes: Changes;
  private failure: Error | undefined;

  constructor(
    connection: ConnectionOptions,
    followed: readonly FollowedCache[],
    private readonly from: BinlogPosition,
  ) {
    const { database = '' } = connection;
    // A server that ignores the case of names logs them in lower case.
    const tables = followed.flatMap(({ table: { name } }) => [name, name.toLowerCase()]);
    this.changes = new Changes(database, followed);
    this.client = new ZongJi(connection);
    this.client.on('error', (error) => (this.failure ??= classify(error)));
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

  /** The evictions since the last call, and a position from which none of the rest is missed. */
  take(): { evictions: Eviction[]; position: BinlogPosition } {
    if (this.failure) throw this.failure;
    const { filename = this.from.file, position = this.from.offset } = this.client.options;
    return { evictions: this.changes.take(), position: { file: filename, offset: position } };
  }

  close(): void {
    this.client.stop();
  }

  private handle(event: AnyBinlogEvent): void {
    if ('query' in event) {
      if (event.query !== 'BEGIN') this.changes.addStatement(event.schema, event.query);
    } else if ('rows' in event) {
      const rows =
        event.getTypeName() === 'UpdateRows'
          ? (event as UpdateRowsEvent).rows.flatMap(({ before, after }) => [before, after])
          : (event.rows as TableRow[]);
      const deleted = event.getTypeName() === 'DeleteRows';
      this.changes.addRows(event.tableMap[event.tableId]?.tableName ?? '', rows, { deleted });
    }
  }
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
