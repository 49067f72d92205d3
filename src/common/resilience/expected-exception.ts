import { HttpException, type HttpExceptionOptions } from '@nestjs/common';

/**
 * An exception that is a normal answer, such as "sold out", and not a bug. There may be thousands a
 * second, so it skips the slow capture of a stack trace.
 */
export class ExpectedException extends HttpException {
  constructor(message: string, status: number, options?: HttpExceptionOptions) {
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(message, status, options);
    Error.stackTraceLimit = stackTraceLimit;
  }
}
