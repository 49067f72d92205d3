import { type IncomingMessage, ServerResponse } from 'node:http';

/**
 * Node follows the text given to `end()` with an empty chunk, and so takes the socket's slower path
 * for lists of chunks. Text that has left before `end()` is one plain write.
 */
export class OneWriteResponse<Request extends IncomingMessage> extends ServerResponse<Request> {
  override end(chunk?: unknown, encoding?: unknown, callback?: unknown): this {
    const isPlainText = typeof chunk === 'string' && chunk !== '' && !encoding && !callback;
    // Until the head is written, it is `end()` that works out the Content-Length.
    if (!isPlainText || !this.headersSent) {
      return super.end(chunk, encoding as BufferEncoding, callback as () => void);
    }
    this.cork();
    // Not `this.write`: middleware that wraps both methods has already seen the text.
    super.write(chunk);
    this.uncork();
    return super.end();
  }
}
