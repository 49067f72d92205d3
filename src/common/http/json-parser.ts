import { isUtf8 } from 'node:buffer';
import type { FastifyInstance } from 'fastify';
import { Problem } from './problem.js';
import type { RequestWithRawBody } from './raw-body.js';

const MAX_DEPTH = 32;

/**
 * Refuses any body that is not JSON. An empty body, of whatever declared type, counts as no body.
 * A route that keeps the raw body accepts any content, and has a parsed body only if it is JSON.
 */
export function acceptOnlyJson(fastify: FastifyInstance): void {
  const parse = fastify.getDefaultJsonParser('error', 'error');
  const invalid = (message: string) => Problem.invalid({ field: 'body', message });
  const unlessRaw = ({ rawBody }: RequestWithRawBody, refusal: Problem) =>
    rawBody ? null : refusal;

  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser<Buffer>(
    ['application/json', 'application/merge-patch+json'],
    { parseAs: 'buffer' },
    (request, bytes, done) => {
      // Decoding would silently replace each invalid byte with U+FFFD.
      if (!isUtf8(bytes)) return done(unlessRaw(request, invalid('Is not UTF-8')));
      const body = bytes.toString();
      if (body.trim() === '') return done(null);
      void parse(request, body, (error, value: unknown) => {
        if (error) done(unlessRaw(request, invalid(whyRefused(body))));
        else if (isDeeperThan(MAX_DEPTH, value)) done(invalid(`Is nested over ${MAX_DEPTH} deep`));
        else done(null, value);
      });
    },
  );
  fastify.addContentTypeParser<Buffer>('*', { parseAs: 'buffer' }, (request, bytes, done) => {
    if (bytes.length === 0) return done(null);
    const advice = 'Send JSON, with the header Content-Type: application/json.';
    done(unlessRaw(request, new Problem(415, 'unsupported_media_type', advice)));
  });
}

/** Fastify gives the same error for bad syntax and for a key that could change a prototype. */
function whyRefused(body: string): string {
  try {
    JSON.parse(body);
    return 'May not have the key __proto__, or prototype inside constructor';
  } catch {
    return 'Is not valid JSON';
  }
}

function isDeeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth === 0 || Object.values(value).some((inner) => isDeeperThan(depth - 1, inner));
}
