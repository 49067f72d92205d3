import { hash } from 'node:crypto';
import type { FastifyRequest, onSendHookHandler } from 'fastify';
import { Problem } from './problem.js';
import { AddRouteConfig } from './route-config.js';

/** From the content and not a version column, which a write in plain SQL would leave as it was. */
export function etagOf(json: string): string {
  return `"${hash('sha1', json, 'base64url')}"`;
}

/** Whether `If-Match` or `If-None-Match` names the tag. Proxies that compress add the `W/`. */
export function namesEtag(header: string, etag: string): boolean {
  if (header === etag || header.trim() === '*') return true;
  return header.split(',').some((tag) => `"${tag.trim().replace(/^W\/|"/g, '')}"` === etag);
}

/** Refuses with 412 if the client sent `If-Match`, and has not seen `current` as it now stands. */
export function assertMatches(ifMatch: string | undefined, current: object): void {
  if (ifMatch === undefined || namesEtag(ifMatch, etagOf(JSON.stringify(current)))) return;
  throw new Problem(412, 'precondition_failed', 'It has changed since you read it. Read it again.');
}

/** Gives the route's JSON an `ETag`, and answers a matching `If-None-Match` with 304. */
export function WithEtag(): MethodDecorator {
  return AddRouteConfig({ etag: true });
}

export const addEtag: onSendHookHandler = (request, reply, payload, done) => {
  if (typeof payload !== 'string' || reply.statusCode >= 300) return done(null, payload);
  const etag = etagOf(payload);
  reply.headers(etagHeaders(etag));
  if (!clientHas(request, etag)) return done(null, payload);
  reply.code(304);
  // Fastify measures the body of a HEAD before it drops it.
  done(null, request.method === 'HEAD' ? payload : null);
};

/** Without no-cache, a browser may reuse the answer without asking. */
export function etagHeaders(etag: string): Record<string, string> {
  return { etag, 'cache-control': 'no-cache' };
}

/** Whether a read's `If-None-Match` shows that the client already has this body. */
export function clientHas({ method, headers }: FastifyRequest, etag: string): boolean {
  const seen = headers['if-none-match'];
  return seen !== undefined && (method === 'GET' || method === 'HEAD') && namesEtag(seen, etag);
}
