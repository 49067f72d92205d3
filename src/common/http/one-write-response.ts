import { type IncomingMessage, ServerResponse } from 'node:http';

/**
 * Node follows the text given to `end()` with an empty chunk, and so takes the socket's slower path
 * for lists of chunks. Text that has left before `end()` is one plain write.
 */
export class OneWriteResponse<Request extends IncomingMessage> extends ServerResponse<Request> {
  override end(chunk?: unknown, encoding?: unknown, callback?: unknown): this {
    // Until the head is written, it is `end()` that works out the Content-Length.
    if (typeof chunk !== 'string' || encoding || callback || !this.headersSent) {
      return super.end(chunk, encoding as BufferEncoding, callback as () => void);
    }
    this.cork();
    this.write(chunk);
    this.uncork();
    return super.end();
  }
}
