import { STATUS_CODES } from 'node:http';
import { Logger } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { describeError } from '../observability/index.js';
import { Problem } from './problem.js';
import { toProblem } from './to-problem.js';

export const PROBLEM_JSON = 'application/problem+json; charset=utf-8';

const logger = new Logger('Http');

/** Answers with the error as a problem. Its log line carries the same request id. */
export function sendProblem(reply: FastifyReply, error: unknown): void {
  const { id: requestId, method, routeOptions } = reply.request;
  const known = toProblem(error);
  const problem = known ?? new Problem(500, 'internal_error', 'Something went wrong on our side.');
  const status = problem.getStatus();

  // The route's pattern, since the URL is the client's text and may hold an email.
  const line = { requestId, method, route: routeOptions.url, status, code: problem.code };
  // Refusals come by the thousand in a sale, and an outage logs its own start and end.
  if (known) logger.debug({ ...line, message: 'Request refused' });
  else
    logger.error({ ...line, message: describeError(error), stack: (error as Error | null)?.stack });

  if (reply.sent || reply.raw.headersSent) return;
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  if ((status === 429 || status === 503) && !reply.hasHeader('retry-after')) {
    reply.header('retry-after', 1);
  }
  void reply
    .code(status)
    .header('x-request-id', requestId)
    .type(PROBLEM_JSON)
    .send(problemBody(problem, requestId));
}

export function problemBody(problem: Problem, requestId: string): string {
  const { code, message: detail, extensions } = problem;
  const status = problem.getStatus();
  const title = STATUS_CODES[status];
  return JSON.stringify({
    type: 'about:blank',
    title,
    status,
    code,
    detail,
    ...extensions,
    requestId,
  });
}
