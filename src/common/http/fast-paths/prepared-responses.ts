import { type ServerResponse, STATUS_CODES } from 'node:http';
import { NoStoreResponse } from '../cache-control/no-store-response.js';

/** A response that is the same for any number of requests. Its headers are known to be valid. */
export interface FixedResponse {
  readonly status: number;
  /** A flat list of alternating names and values, which is the form that Node writes fastest. */
  readonly headers: string[];
  readonly body?: string;
}

/** What Node's own `writeHead` reads and sets. None of it has a public equivalent. */
interface NodeResponse extends ServerResponse {
  _header: string;
  _headerSent: boolean;
  readonly _keepAliveTimeout: number;
  readonly _maxRequestsPerSocket: number | null;
  readonly _removedConnection: boolean;
  readonly _expect_continue: boolean;
}

interface Prepared {
  readonly head: string;
  readonly bytes: Buffer;
}

/** Beyond this, a response is encoded for each request. The popular ones have come by then. */
export const MAX_PREPARED_BYTES = 4 * 1024 * 1024;
/** The head as text, the objects, and their entry in the map. */
const BYTES_PER_RESPONSE = 1_000;

const usual: Record<'writeHead' | 'write' | 'end', unknown> = NoStoreResponse.prototype;

/**
 * Encodes a response once for each second of its `Date` header, and writes those bytes to every
 * socket. Node would check, join and encode the same text for each request, which is a fifth of the
 * cost of a ready-made answer.
 */
export class PreparedResponses {
  private readonly prepared = new Map<FixedResponse, Prepared>();
  private size = 0;
  private second = 0;
  private date = '';

  /**
   * Either sends just what Node would and returns true, or touches nothing and returns false.
   * @param target Must have had no header set.
   * @param now As from `Date.now()`.
   */
  trySend(target: ServerResponse, response: FixedResponse, now: number): boolean {
    const raw = target as NodeResponse;
    if (!isOrdinary(raw) || !raw.socket?.writable) return false;
    this.moveTo(Math.floor(now / 1000));
    const { head, bytes } = this.prepared.get(response) ?? this.prepare(response, raw);
    raw.statusCode = response.status;
    raw.statusMessage = STATUS_CODES[response.status]!;
    raw._header = head;
    raw._headerSent = true;
    raw.socket.write(bytes);
    raw.end();
    return true;
  }

  private moveTo(second: number): void {
    if (second === this.second) return;
    this.second = second;
    this.date = new Date(second * 1000).toUTCString();
    this.prepared.clear();
    this.size = 0;
  }

  private prepare(response: FixedResponse, raw: NodeResponse): Prepared {
    const { status, headers, body = '' } = response;
    let head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n`;
    for (let at = 0; at < headers.length; at += 2) head += `${headers[at]}: ${headers[at + 1]}\r\n`;
    head += `Date: ${this.date}\r\nConnection: keep-alive\r\n`;
    head += `Keep-Alive: timeout=${Math.floor(raw._keepAliveTimeout / 1000)}\r\n\r\n`;
    const prepared = { head, bytes: Buffer.from(head + body) };
    this.size += BYTES_PER_RESPONSE + prepared.bytes.length;
    if (this.size <= MAX_PREPARED_BYTES) this.prepared.set(response, prepared);
    return prepared;
  }
}

/** Whether this is a GET on a connection that stays open, and nothing has altered its response. */
function isOrdinary(raw: NodeResponse): boolean {
  return (
    // Middleware wraps these to see or change what is sent.
    raw.writeHead === usual.writeHead &&
    raw.write === usual.write &&
    raw.end === usual.end &&
    raw.req.method === 'GET' &&
    raw.req.httpVersionMinor === 1 &&
    raw.shouldKeepAlive &&
    raw.sendDate &&
    !raw.headersSent &&
    !raw.statusMessage &&
    raw._keepAliveTimeout > 0 &&
    !raw._maxRequestsPerSocket &&
    !raw._removedConnection &&
    !raw._expect_continue
  );
}
