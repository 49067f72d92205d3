import { HttpException, type HttpExceptionOptions } from '@nestjs/common';

/** An answer and not a fault of ours. A sell-out makes thousands a second, so it takes no stack. */
export class ExpectedException extends HttpException {
  constructor(message: string, status: number, options?: HttpExceptionOptions) {
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(message, status, options);
    Error.stackTraceLimit = stackTraceLimit;
  }
}
