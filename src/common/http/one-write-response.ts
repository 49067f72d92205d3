import { type IncomingMessage, ServerResponse } from 'node:http';

/**
 * Sends a text body with one write to the socket. Node's `end(text)` appends an empty chunk, which
 * makes the socket use its slower `writev` path. Writing the text before `end()` avoids that.
 */
export class OneWriteResponse<Request extends IncomingMessage> extends ServerResponse<Request> {
  override end(chunk?: unknown, encoding?: unknown, callback?: unknown): this {
    const isPlainText = typeof chunk === 'string' && chunk !== '' && !encoding && !callback;
    // If the headers are not written yet, `end()` needs the text to compute Content-Length.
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
