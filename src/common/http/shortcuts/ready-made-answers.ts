import type { FastifyReply, FastifyRequest } from 'fastify';
import type { CacheDefinition, Caches } from '../../cache/index.js';
import { clientHas, etagHeaders, etagOf } from '../etag.js';
import { sendProblem } from '../send-problem.js';
import type { Shortcut } from './shortcut.decorator.js';

const JSON_TYPE = 'application/json; charset=utf-8';

interface Answer {
  readonly json: string;
  readonly etag: string;
  /** Names and values in turn, which Node writes fastest. */
  readonly headers: string[];
}

/** The shortcut of one `@ReadyMade` route. */
export class ReadyMadeAnswers<Value extends object> implements Shortcut {
  /** By the frozen value, so an answer goes when its entry does and needs no eviction of its own. */
  private readonly answers = new WeakMap<Value, Answer | null>();

  private readonly unsent: [FastifyReply, Answer][] = [];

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

    // The route's own hook makes the 304.
    if (clientHas(request, answer.etag)) void reply.type(JSON_TYPE).send(answer.json);
    else if (this.unsent.push([reply.hijack(), answer]) === 1) setImmediate(() => this.sendAll());
    return true;
  }

  /** A turn's answers leave together, which takes a fifth less CPU than reading and writing by turns. */
  private sendAll(): void {
    for (const [reply, answer] of this.unsent.splice(0)) {
      try {
        sendDirectly(reply, answer);
      } catch (error) {
        // Such as a header from a shop's hook that Node refuses. The reply is ours, so only log.
        sendProblem(reply, error);
        reply.raw.destroy();
      }
    }
  }

  private answerFor(value: Value): Answer | null {
    let answer = this.answers.get(value);
    if (answer === undefined) {
      const json = JSON.stringify(this.body(value)) as string | undefined;
      answer = json === undefined ? null : toAnswer(json);
      this.answers.set(value, answer);
    }
    return answer;
  }
}

function toAnswer(json: string): Answer {
  const etag = etagOf(json);
  const content = {
    'content-type': JSON_TYPE,
    'content-length': String(Buffer.byteLength(json)),
  };
  return { json, etag, headers: Object.entries({ ...content, ...etagHeaders(etag) }).flat() };
}

/** Past Fastify's serialising and `onSend` hooks, but with the headers that earlier hooks set. */
function sendDirectly(reply: FastifyReply, { headers, json }: Answer): void {
  const { raw } = reply;
  const earlier = reply.getHeaders();
  for (const name in earlier) raw.setHeader(name, earlier[name]!);
  raw.writeHead(200, headers).end(json);
}
