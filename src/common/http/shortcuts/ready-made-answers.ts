import type { FastifyReply, FastifyRequest } from 'fastify';
import type { CacheDefinition, Caches } from '../../cache/index.js';
import { etagOf, tagged } from '../etag.js';
import type { Shortcut } from './shortcut.decorator.js';

interface Answer {
  readonly json: string;
  readonly etag: string;
}

/** The shortcut of one `@ReadyMade` route. */
export class ReadyMadeAnswers<Value extends object> implements Shortcut {
  /** By the frozen value, so an answer goes when its entry does and needs no eviction of its own. */
  private readonly answers = new WeakMap<Value, Answer | null>();

  constructor(
    private readonly caches: Caches,
    private readonly cache: CacheDefinition<unknown, Value>,
    private readonly param: string,
    private readonly body: (value: Value) => object | undefined,
  ) {}

  tryAnswer(request: FastifyRequest, reply: FastifyReply): boolean {
    const key = (request.params as Record<string, string | undefined>)[this.param];
    // Only the handler knows what a query means.
    if (key === undefined || request.url.includes('?')) return false;
    const value = this.caches.peek(this.cache, key);
    const answer = value && this.answerFor(value);
    if (!answer) return false;

    reply.header('content-type', 'application/json; charset=utf-8');
    void reply.send(tagged(request, reply, answer.json, answer.etag) ?? undefined);
    return true;
  }

  private answerFor(value: Value): Answer | null {
    let answer = this.answers.get(value);
    if (answer === undefined) {
      const json = JSON.stringify(this.body(value)) as string | undefined;
      answer = json === undefined ? null : { json, etag: etagOf(json) };
      this.answers.set(value, answer);
    }
    return answer;
  }
}
