import { Logger } from '@nestjs/common';

/** Logs the start and the end of a run of failures, and nothing in between. */
export class Outage {
  private readonly logger = new Logger('Breakwater');
  private since: number | undefined;

  constructor(private readonly subject: string) {}

  get active(): boolean {
    return this.since !== undefined;
  }

  begin(cause: unknown): void {
    if (this.active) return;
    this.since = performance.now();
    this.logger.warn(`${this.subject} is failing: ${describeError(cause)}`);
  }

  end(): void {
    if (this.since === undefined) return;
    const seconds = (performance.now() - this.since) / 1000;
    this.since = undefined;
    this.logger.log(`${this.subject} has recovered after ${seconds.toFixed(1)} s`);
  }
}

/** The messages of an error and its causes, without the SQL or arguments that drivers attach. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const message = error.message || String(Reflect.get(error, 'code') ?? error.name);
  return error.cause === undefined ? message : `${message} (${describeError(error.cause)})`;
}
