import type { ServerResponse } from 'node:http';
import type { FastifyReply } from 'fastify';
import { outsideTrace } from '../../tracing/index.js';
import { CACHE_CONTROL, NEVER_KEPT, publicPolicy } from '../cache-control/policies.js';
import { isPersonal } from '../cache-control/route-policy.js';
import { clientHas, etagOf } from '../etag.js';
import { REQUEST_ID } from '../request-id.js';
import { sendProblem } from '../send-problem.js';
import { type FixedResponse, PreparedResponses } from './prepared-responses.js';
import { changedSendingTest } from './sending-steps.js';

const JSON_TYPE = 'application/json; charset=utf-8';

/** What a route's decorators say about its responses. */
export interface AnswerKind {
  readonly hasEtag: boolean;
  readonly isForDisplay: boolean;
}

type Headers = ReturnType<FastifyReply['getHeaders']>;

interface Response extends FixedResponse {
  /** If no cache may keep the response, it repeats the request's `X-Request-Id`. */
  readonly repeatsId: boolean;
}

const prepared = new PreparedResponses();

const unsent: [reply: FastifyReply, earlier: Headers, response: Response][] = [];

let hasChangedSending: ((reply: FastifyReply) => boolean) | undefined;

/** A JSON response that is computed once, and sent to any number of requests. */
export class ReadyAnswer {
  readonly json: string;
  private readonly etag: string | undefined;
  private readonly full: Response;
  private notModified: Response | undefined;
  private personal: Response | undefined;

  /** Throws if the value cannot be written as JSON. */
  constructor(
    value: object,
    private readonly kind: AnswerKind,
  ) {
    const json = JSON.stringify(value) as string | undefined;
    if (json === undefined) throw new TypeError('The body has no JSON.');
    this.json = json;
    this.etag = kind.hasEtag ? etagOf(json) : undefined;
    this.full = this.makeResponse(200, false);
  }

  /** Either answers just as Fastify would and returns true, or touches nothing and returns false. */
  trySend(reply: FastifyReply): boolean {
    const earlier = reply.getHeaders();
    // If a hook or middleware has set a content type, Fastify may serialise the body differently.
    if (earlier['content-type'] !== undefined) return false;
    hasChangedSending ??= changedSendingTest(reply);
    if (hasChangedSending(reply)) return false;

    const needsHooks = earlier[CACHE_CONTROL] !== undefined || earlier.etag !== undefined;
    const response = needsHooks ? undefined : this.responseFor(reply);
    if (!response) void reply.code(200).type(JSON_TYPE).send(this.json);
    else if (unsent.push([reply.hijack(), earlier, response]) === 1)
      setImmediate(outsideTrace(sendAll));
    return true;
  }

  /** `undefined` leaves a rare kind of request to the route's hooks. */
  private responseFor(reply: FastifyReply): Response | undefined {
    const isUnshared = this.kind.isForDisplay && isPersonal(reply);
    if (this.etag === undefined || !clientHas(reply.request, this.etag)) {
      return isUnshared ? (this.personal ??= this.makeResponse(200, true)) : this.full;
    }
    if (isUnshared || reply.request.method === 'HEAD') return undefined;
    return (this.notModified ??= this.makeResponse(304, false));
  }

  private makeResponse(status: 200 | 304, isPersonal: boolean): Response {
    const { hasEtag, isForDisplay } = this.kind;
    const body = status === 200 ? this.json : undefined;
    const policy = publicPolicy(isForDisplay, { status, isPersonal, hasEtag });
    const headers = ['content-type', JSON_TYPE];
    if (this.etag) headers.push('etag', this.etag);
    headers.push(CACHE_CONTROL, policy);
    if (body) headers.push('content-length', String(Buffer.byteLength(body)));
    return { status, headers, body, repeatsId: policy === NEVER_KEPT };
  }
}

/**
 * Sends all answers of one turn of the event loop together. That takes a fifth less CPU than sending
 * each one as its request is read.
 */
function sendAll(): void {
  // eslint-disable-next-line no-restricted-syntax -- for the Date header, which Node takes from this clock
  const now = Date.now();
  for (const [reply, earlier, response] of unsent.splice(0)) {
    try {
      send(reply.raw, earlier, response, now);
    } catch (error) {
      // For example, a hook set a header that Node refuses. The reply has been hijacked, so
      // `sendProblem` only logs the error.
      sendProblem(reply, error);
      reply.raw.destroy();
    }
  }
}

/** Skips Fastify's serialising, but keeps the headers that earlier hooks set. */
function send(raw: ServerResponse, earlier: Headers, response: Response, now: number): void {
  let hasOwnHeaders = response.repeatsId && raw.req.headers[REQUEST_ID] !== undefined;
  for (const name in earlier) {
    raw.setHeader(name, earlier[name]!);
    hasOwnHeaders = true;
  }
  if (hasOwnHeaders || !prepared.trySend(raw, response, now)) {
    raw.writeHead(response.status, response.headers).end(response.body);
  }
}
