import type { FastifyReply, FastifyRequest, onSendHookHandler } from 'fastify';
import { etagOf, namesEtag } from './etag.js';
import { AddRouteConfig } from './route-config.js';

/** Gives the route's JSON an `ETag`, and answers a matching `If-None-Match` with 304. */
export function WithEtag(): MethodDecorator {
  return AddRouteConfig({ etag: true });
}

export const addEtag: onSendHookHandler = (request, reply, payload, done) => {
  if (typeof payload !== 'string' || reply.statusCode >= 300) return done(null, payload);
  done(null, isUnchanged(request, reply, etagOf(payload)) ? null : payload);
};

function isUnchanged(request: FastifyRequest, reply: FastifyReply, etag: string): boolean {
  // Without no-cache, a browser may reuse the answer without asking.
  reply.header('etag', etag).header('cache-control', 'no-cache');
  const seen = request.method === 'GET' ? request.headers['if-none-match'] : undefined;
  if (seen === undefined || !namesEtag(seen, etag)) return false;
  reply.code(304);
  return true;
}
