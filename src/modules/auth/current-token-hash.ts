import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { bearerToken, hashToken } from '../access/index.js';

/** The key of the request's session. */
export const CurrentTokenHash = createParamDecorator(
  (_: undefined, context: ExecutionContext): string =>
    hashToken(bearerToken(context.getArgByIndex<FastifyRequest>(0).headers.authorization)),
);
