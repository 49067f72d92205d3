import { STATUS_CODES } from 'node:http';
import { HttpException } from '@nestjs/common';
import { isOutage } from '../database/index.js';
import { UnavailableError } from '../resilience/index.js';
import { Problem } from './problem.js';

/**
 * Converts an error to what the client may be told. Returns `undefined` for a bug, which is a 500.
 */
export function toProblem(error: unknown): Problem | undefined {
  if (error instanceof Problem) return error;
  if (error instanceof UnavailableError) return new Problem(503, error.code, error.message);
  if (isOutage(error)) return new Problem(503, 'unavailable', 'The database is unavailable.');
  if (!(error instanceof Error)) return undefined;

  const status = error instanceof HttpException ? error.getStatus() : fastifyStatusOf(error);
  if (status === undefined || status === 500) return undefined;
  return new Problem(status, codeOf(status, error), error.message);
}

function fastifyStatusOf(error: Error & { code?: unknown; statusCode?: number }) {
  return String(error.code).startsWith('FST_') ? error.statusCode : undefined;
}

const CODES: Record<number, string> = {
  400: 'invalid_request',
  413: 'payload_too_large',
  429: 'rate_limited',
  503: 'unavailable',
};

/** Nest's own exceptions can carry a code too: `new ConflictException({ code, message })`. */
function codeOf(status: number, error: Error): string {
  const response = error instanceof HttpException ? error.getResponse() : undefined;
  const own: unknown = typeof response === 'object' && Reflect.get(response, 'code');
  if (typeof own === 'string') return own;
  return CODES[status] ?? (STATUS_CODES[status] ?? 'error').toLowerCase().replaceAll(' ', '_');
}
