import { ExpectedException } from './expected-exception.js';

export type UnavailableCode = 'unavailable' | 'overloaded' | 'deadline_exceeded';

/**
 * The answer is not known, or the work was not taken on: a 503, in any Nest app. Clients see the
 * message, so the driver's own error belongs in `cause`.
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
