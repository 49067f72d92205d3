import { isUtf8 } from 'node:buffer';
import type { FastifyInstance } from 'fastify';
import { Problem } from './problem.js';

const MAX_DEPTH = 32;

/** Takes JSON and nothing else. An empty body, of whatever declared type, is no body. */
export function acceptOnlyJson(fastify: FastifyInstance): void {
  const parse = fastify.getDefaultJsonParser('error', 'error');
  const invalid = (message: string) => Problem.invalid({ field: 'body', message });

  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser<Buffer>(
    ['application/json', 'application/merge-patch+json'],
    { parseAs: 'buffer' },
    (request, bytes, done) => {
      // Decoding would turn each stray byte into one and the same character.
      if (!isUtf8(bytes)) return done(invalid('Is not UTF-8'));
      const body = bytes.toString();
      if (body.trim() === '') return done(null);
      void parse(request, body, (error, value: unknown) => {
        if (error) done(invalid('Is not valid JSON'));
        else if (isDeeperThan(MAX_DEPTH, value)) done(invalid(`Is nested over ${MAX_DEPTH} deep`));
        else done(null, value);
      });
    },
  );
  fastify.addContentTypeParser<string>('*', { parseAs: 'string' }, (_request, body, done) => {
    const advice = 'Send JSON, with the header Content-Type: application/json.';
    done(body === '' ? null : new Problem(415, 'unsupported_media_type', advice));
  });
}

function isDeeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth === 0 || Object.values(value).some((inner) => isDeeperThan(depth - 1, inner));
}
