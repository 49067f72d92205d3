import type { FastifyReply, FastifyRequest } from 'fastify';
import type { RecentResults } from '../../display-cache/index.js';
import { type CachingConfig, isFallback } from '../cache-control/route-policy.js';
import type { FastPath } from './fast-path.js';
import type { LeanHandler } from './lean-handler.js';
import { type AnswerKind, ReadyAnswer } from './ready-answer.js';
import { requestKey } from './request-key.js';

/** An answer's objects and headers, and its entry in a map. */
const BYTES_PER_ANSWER = 1_000;
const BYTES_PER_CHARACTER = 2;

/** The fast path of one `@ReadyMade({ keepFor })` route: it repeats the handler's recent answers. */
export class KeptAnswers implements FastPath {
  private readonly kind: AnswerKind;

  constructor(
    private readonly recent: RecentResults<string, ReadyAnswer>,
    private readonly handler: LeanHandler,
    private readonly config: CachingConfig,
  ) {
    this.kind = { hasEtag: config.etag === true, isForDisplay: config.forDisplay !== undefined };
  }

  tryAnswer(request: FastifyRequest, reply: FastifyReply): boolean {
    const key = requestKey(request);
    const period = this.recent.current();
    if (key === undefined || !period) return false;
    const kept = period.get(key);
    if (kept) return kept.trySend(reply);

    return this.handler.tryAnswer(request, reply, (body) => {
      // A popular URL has many misses as a period begins. Only the first body is written as JSON.
      const first = period.get(key);
      if (first) return first;
      const answer = this.answerFor(body);
      if (!answer) return undefined;
      // The key is made of slices of the URL, which may keep all of the URL alive.
      const characters = request.url.length + key.length + answer.json.length;
      period.keep(key, answer, BYTES_PER_ANSWER + BYTES_PER_CHARACTER * characters);
      return answer;
    });
  }

  private answerFor(body: object): ReadyAnswer | undefined {
    try {
      return isFallback(body, this.config) ? undefined : new ReadyAnswer(body, this.kind);
    } catch {
      // Sending the body in the usual way throws the same error, and answers with it.
      return undefined;
    }
  }
}
