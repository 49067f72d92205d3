import type { FastifyReply, FastifyRequest } from 'fastify';
import type { CacheDefinition, Caches } from '../../cache/index.js';
import type { FastPath } from './fast-path.js';
import { isJsonBody } from './json-body.js';
import { type AnswerKind, ReadyAnswer } from './ready-answer.js';

const WITH_ETAG: AnswerKind = { hasEtag: true, isForDisplay: false };

/** The fast path of one `@ReadyMade(cache)` route. */
export class ReadyMadeAnswers<Value extends object> implements FastPath {
  /**
   * Keyed by the cached value, so an answer is dropped with its cache entry and needs no eviction.
   */
  private readonly answers = new WeakMap<Value, ReadyAnswer | null>();

  constructor(
    private readonly caches: Caches,
    private readonly cache: CacheDefinition<unknown, Value>,
    private readonly param: string,
    private readonly isKey: (text: string) => boolean,
    private readonly body: (value: Value) => object | undefined,
  ) {}

  tryAnswer(request: FastifyRequest, reply: FastifyReply): boolean {
    const key = (request.params as Record<string, string>)[this.param]!;
    if (request.url.includes('?') || !this.isKey(key)) return false;
    const value = this.caches.peek(this.cache, key);
    const answer = value && this.answerFor(value);
    return answer ? answer.trySend(reply) : false;
  }

  private answerFor(value: Value): ReadyAnswer | null {
    let answer = this.answers.get(value);
    if (answer === undefined) this.answers.set(value, (answer = this.makeAnswer(value)));
    return answer;
  }

  private makeAnswer(value: Value): ReadyAnswer | null {
    try {
      const body = this.body(value);
      return isJsonBody(body) ? new ReadyAnswer(body, WITH_ETAG) : null;
    } catch {
      // The handler will throw the same error, and Nest will answer and log it as usual.
      return null;
    }
  }
}
