import { StreamableFile } from '@nestjs/common';

/** The members by which Nest or Fastify recognises a promise, an Observable or a stream. */
interface Protocols {
  readonly then?: unknown;
  readonly subscribe?: unknown;
  readonly pipe?: unknown;
  readonly getReader?: unknown;
  readonly [Symbol.asyncIterator]?: unknown;
}

/** Whether this is an array or an ordinary object, which Nest and Fastify simply send as JSON. */
export function isJsonBody(body: unknown): body is object {
  const tag = Object.prototype.toString.call(body);
  if (tag !== '[object Object]' && tag !== '[object Array]') return false;
  const object = body as Protocols;
  return (
    typeof object.then !== 'function' &&
    typeof object.subscribe !== 'function' &&
    typeof object.pipe !== 'function' &&
    typeof object.getReader !== 'function' &&
    object[Symbol.asyncIterator] === undefined &&
    !(body instanceof StreamableFile)
  );
}
