import { ExpectedException } from './expected-exception.js';

export type UnavailableCode = 'unavailable' | 'overloaded' | 'deadline_exceeded';

/**
 * The answer is not known, or the work was refused for lack of capacity. Any Nest app answers it
 * with 503. Clients see the message, so put the driver's own error in `cause`.
 */
export class UnavailableError extends ExpectedException {
  constructor(
    readonly code: UnavailableCode,
    message: string,
    cause?: unknown,
  ) {
    super(message, 503, { cause });
  }
}
