import type { ArgumentMetadata, ExecutionContext, Paramtype } from '@nestjs/common';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';
import { RouteParamsFactory } from '@nestjs/core/router/route-params-factory.js';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { ValidationPipe } from '../validation.pipe.js';
import type { Parameter } from './route.js';

/**
 * The kinds of parameter that `@LeanRoute` supports. Nest runs pipes only on those with a type
 * here.
 */
const TYPES = new Map<Parameter['kind'], Paramtype | undefined>([
  [RouteParamtypes.BODY, 'body'],
  [RouteParamtypes.QUERY, 'query'],
  [RouteParamtypes.PARAM, 'param'],
  ['custom', 'custom'],
  [RouteParamtypes.REQUEST, undefined],
  [RouteParamtypes.RESPONSE, undefined],
  [RouteParamtypes.HEADERS, undefined],
  [RouteParamtypes.IP, undefined],
]);

interface Reader {
  readonly index: number;
  readonly extract: (context: ExecutionContext) => unknown;
  readonly metadata: ArgumentMetadata | undefined;
}

const builtIn = new RouteParamsFactory();
const validation = new ValidationPipe();

export function canRead({ kind }: Parameter): boolean {
  return TYPES.has(kind);
}

/** Reads and validates a method's arguments as Nest does, with no promise unless one is needed. */
export class LeanArguments {
  private readonly readers: Reader[];

  constructor(parameters: readonly Parameter[]) {
    this.readers = parameters.map(readerOf);
  }

  /**
   * If several arguments are invalid, this reports the same error as Nest: the first promise to
   * reject. In Nest, a decorator's error comes one microtask before a schema's, which is why a
   * schema's rejection gets an extra `then()` here.
   */
  read(context: ExecutionContext): unknown[] | Promise<unknown[]> {
    const reply: unknown = context.getArgByIndex(1);
    const args: unknown[] = [];
    let pending: Promise<unknown>[] | undefined;
    for (const { index, extract, metadata } of this.readers) {
      let isExtracted = false;
      try {
        const value = extract(context);
        isExtracted = true;
        // The reply is a thenable too, which settles only once it has been sent.
        if (!metadata || value === reply) args[index] = value;
        else if (!isThenable(value)) args[index] = validation.transform(value, metadata);
        else (pending ??= []).push(fillLater(args, index, value, metadata));
      } catch (error) {
        // eslint-disable-next-line @typescript-eslint/prefer-promise-reject-errors -- passed on as thrown
        const rejection = Promise.reject(error);
        (pending ??= []).push(isExtracted ? rejection.then() : rejection);
      }
    }
    return pending ? Promise.all(pending).then(() => args) : args;
  }
}

function readerOf({ kind, index, data, schema, factory }: Parameter): Reader {
  const type = TYPES.get(kind);
  const extract = (context: ExecutionContext): unknown => {
    if (kind === 'custom') return factory?.(data, context);
    const [req, res] = context.getArgs<[FastifyRequest, FastifyReply]>();
    return builtIn.exchangeKeyForValue(kind, data!, { req, res, next: undefined as never });
  };
  return { index, extract, metadata: type && { type, data, schema } };
}

async function fillLater(
  args: unknown[],
  index: number,
  value: PromiseLike<unknown>,
  metadata: ArgumentMetadata,
): Promise<void> {
  args[index] = validation.transform(await value, metadata);
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as Partial<PromiseLike<unknown>> | null | undefined)?.then === 'function';
}
