import { STATUS_CODES } from 'node:http';
import type { ProblemCodes } from '../../common/http/index.js';
import { distinct } from '../../common/lists/index.js';
import { ANY_STAFF } from '../../modules/access/index.js';
import { hasHeader, type Operation, parametersOf } from './operation.js';
import type { RouteFacts } from './route-facts.js';

const PROBLEM = { $ref: '#/components/schemas/Problem' };

const ON_EVERY_ROUTE: ProblemCodes = {
  400: ['invalid_request'],
  503: ['unavailable', 'overloaded', 'deadline_exceeded', 'starting'],
};

/** 408, 431 and 500. They share the `default` response, since a client rarely handles them. */
const RARE_CODES = ['request_timeout', 'headers_too_large', 'internal_error'];

const RETRY_AFTER = {
  'Retry-After': { description: 'Seconds to wait', schema: { type: 'integer' } },
};

/**
 * Adds a response for each status, with its codes as an enum. Unless a route and its hooks have all
 * listed their codes, its `default` response allows any code.
 */
export function describeProblems(
  operation: Operation,
  route: RouteFacts & { readonly method: string; readonly isBuiltIn: boolean },
): void {
  const { refusals, hooks, isBuiltIn, method } = route;
  const lists = [...impliedCodes(operation, route, method), ...refusals, ...hooks.flat()];
  for (const status of new Set(lists.flatMap((list) => Object.keys(list).map(Number)))) {
    const codes = distinct(lists.flatMap((list) => list[status] ?? []));
    if (codes.length === 0) continue;
    operation.responses[status] ??= {
      ...toResponse(STATUS_CODES[status] ?? 'Error', codes, exampleOf(status, codes[0]!)),
      ...((status === 429 || status === 503) && { headers: RETRY_AFTER }),
    };
  }
  const isComplete = (isBuiltIn || refusals.length > 0) && hooks.every((one) => one.length > 0);
  const example = exampleOf(500, 'internal_error');
  operation.responses.default ??= isComplete
    ? toResponse('Any other status', RARE_CODES, example)
    : {
        description: 'Any other problem. This route may answer with codes that are not listed',
        content: { 'application/problem+json': { schema: PROBLEM, example } },
      };
}

/** The codes that follow from what a route declares. */
function impliedCodes(operation: Operation, route: RouteFacts, method: string): ProblemCodes[] {
  const { access, isRateLimited } = route;
  const isWrite = method !== 'GET' && method !== 'HEAD';
  const needsScope = !['public', 'user', ANY_STAFF].includes(access);
  const rules: [applies: boolean, ProblemCodes][] = [
    [true, ON_EVERY_ROUTE],
    [access !== 'public', { 401: ['unauthorized'] }],
    [needsScope, { 403: ['forbidden'] }],
    [parametersOf(operation).some((one) => one.in === 'path'), { 404: ['not_found'] }],
    [hasHeader(operation, 'if-match'), { 412: ['precondition_failed'] }],
    [isWrite, { 413: ['payload_too_large'], 415: ['unsupported_media_type'] }],
    [hasHeader(operation, 'idempotency-key'), { 422: ['idempotency_key_reused'] }],
    [isRateLimited || (access === 'user' && isWrite), { 429: ['rate_limited'] }],
  ];
  return rules.filter(([applies]) => applies).map(([, codes]) => codes);
}

function toResponse(title: string, codes: string[], example: object) {
  const code = { type: 'string', enum: codes };
  const schema = { allOf: [PROBLEM, { type: 'object', properties: { code }, required: ['code'] }] };
  return {
    description: `${title}: ${codes.map((one) => `\`${one}\``).join(', ')}`,
    content: { 'application/problem+json': { schema, example } },
  };
}

function exampleOf(status: number, code: string): object {
  const title = STATUS_CODES[status] ?? 'Error';
  return { type: 'about:blank', title, status, code, detail: '…', requestId: '…' };
}
