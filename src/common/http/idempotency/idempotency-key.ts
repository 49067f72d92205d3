import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import { ApiHeader } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import type { SignedInRequest } from '../access.js';
import { Problem } from '../problem.js';

const HEADER = 'Idempotency-Key';
const MAX_LENGTH = 255;

/** A request's `Idempotency-Key`. */
export class RequestKey {
  constructor(
    /** Printable ASCII, and case-sensitive. */
    readonly value: string,
    private readonly reply: FastifyReply,
  ) {}

  /**
   * The caller and the route. The same key from another caller, or on another path, is unrelated.
   */
  get scope(): string {
    const { userId, method, routeOptions, params } = this.reply.request as SignedInRequest;
    return JSON.stringify([userId ?? 'admin', method, routeOptions.url, params]);
  }

  markReplayed(): void {
    this.reply.header('idempotent-replayed', 'true');
  }
}

/** The 422 for a key that is sent again with a different body. */
export function keyReused(): Problem {
  return new Problem(422, 'idempotency_key_reused', `This ${HEADER} was used with another body.`);
}

function parseKey(header = ''): string {
  const key = /^"(.*)"$/.exec(header)?.[1]?.replace(/\\(["\\])/g, '$1') ?? header;
  const refuse = (message: string) => Problem.invalid({ field: HEADER, message });
  if (key === '')
    throw refuse('Required. Send a new one, such as a UUID, and repeat it on a retry');
  if (key.length > MAX_LENGTH) throw refuse(`Must be at most ${MAX_LENGTH} characters`);
  if (!/^[ -~]+$/.test(key)) throw refuse('Must be printable ASCII');
  return key;
}

function keyParameter({ required }: { required: boolean }) {
  return createParamDecorator(
    (_: undefined, context: ExecutionContext) => {
      const reply = context.switchToHttp().getResponse<FastifyReply>();
      const header = reply.request.headers['idempotency-key'] as string | undefined;
      return required || header !== undefined ? new RequestKey(parseKey(header), reply) : undefined;
    },
    [
      (prototype, property) => {
        const descriptor = Object.getOwnPropertyDescriptor(prototype, property!)!;
        const schema = { type: 'string', maxLength: MAX_LENGTH };
        ApiHeader({ name: HEADER, required, schema })(prototype, property!, descriptor);
      },
    ],
  );
}

/**
 * Requires the `Idempotency-Key` header, and returns it as a `RequestKey` for `Idempotency.once`.
 *
 * @example
 * create(@IdempotencyKey() key: RequestKey, @Body({ schema }) body: NewArticle) { … }
 */
export const IdempotencyKey = keyParameter({ required: true });

/** Like `@IdempotencyKey()`, but `undefined` if the header was not sent. */
export const OptionalIdempotencyKey = keyParameter({ required: false });
