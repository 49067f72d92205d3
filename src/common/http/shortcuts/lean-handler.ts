import {
  type CanActivate,
  type ExecutionContext,
  ForbiddenException,
  type Paramtype,
} from '@nestjs/common';
import {
  HTTP_CODE_METADATA,
  RESPONSE_PASSTHROUGH_METADATA,
  ROUTE_ARGS_METADATA,
} from '@nestjs/common/constants.js';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';
import { ExecutionContextHost } from '@nestjs/core/helpers/execution-context-host.js';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { z } from 'zod';
import type { DecoratedMethod } from '../../decorating/index.js';
import type { Deadline } from '../deadline.js';
import { sendProblem } from '../send-problem.js';
import { ValidationPipe } from '../validation.pipe.js';
import type { LeanMark } from './lean-route.decorator.js';

/** What Nest's parameter decorators record, under a key that begins with the parameter's kind. */
interface Parameter {
  readonly index: number;
  readonly data?: string;
  readonly schema?: z.ZodType;
  readonly pipes?: readonly unknown[];
  readonly factory?: (data: unknown, context: ExecutionContext) => unknown;
}

export type LeanHandler = (
  request: FastifyRequest,
  reply: FastifyReply,
  deadline: Deadline,
) => Promise<void>;

type Reader = (context: ExecutionContext) => unknown;

const PARTS: Record<string, [Paramtype, 'body' | 'query' | 'params']> = {
  [RouteParamtypes.BODY]: ['body', 'body'],
  [RouteParamtypes.QUERY]: ['query', 'query'],
  [RouteParamtypes.PARAM]: ['param', 'params'],
};

const validation = new ValidationPipe();

/** Does what Nest's pipeline would do for this route, with no promise but the handler's own. */
export function leanHandler(route: DecoratedMethod<LeanMark>, guard: CanActivate): LeanHandler {
  const { name, instance, handler, invoke } = route;
  const status = Reflect.getMetadata(HTTP_CODE_METADATA, handler) as number | undefined;
  if (!status) throw new TypeError(`${name} is a @LeanRoute, so give it a status with @Returns.`);
  const readers = readersOf(route);

  return async (request, reply, deadline) => {
    try {
      const context = new ExecutionContextHost(
        [request, reply],
        instance.constructor as never,
        handler,
      );
      const verdict = guard.canActivate(context);
      if (verdict !== true && (await verdict) !== true) throw new ForbiddenException();
      reply.code(status);
      const args: unknown[] = [];
      for (const read of readers) {
        const value = read?.(context);
        // Not any thenable, which the reply is too.
        args.push(value instanceof Promise ? await value : value);
      }
      const body = await invoke(...args);
      if (!reply.sent) void reply.send(body);
    } catch (error) {
      sendProblem(reply, error);
    } finally {
      deadline.clear();
    }
  };
}

function readersOf({
  name,
  instance,
  metadata,
}: DecoratedMethod<LeanMark>): (Reader | undefined)[] {
  const recorded = (key: string): unknown =>
    Reflect.getMetadata(key, instance.constructor, metadata.property);
  const parameters = (recorded(ROUTE_ARGS_METADATA) ?? {}) as Record<string, Parameter>;
  const readers: Reader[] = [];
  for (const [key, parameter] of Object.entries(parameters)) {
    const [kind = ''] = key.split(':');
    const isReply =
      kind === String(RouteParamtypes.RESPONSE) && recorded(RESPONSE_PASSTHROUGH_METADATA);
    const reader: Reader | undefined = isReply
      ? (context) => context.getArgByIndex<FastifyReply>(1)
      : readerOf(kind, parameter);
    if (!reader) {
      throw new TypeError(
        `Remove @LeanRoute from ${name}: parameter ${parameter.index + 1} needs Nest's pipeline.`,
      );
    }
    readers[parameter.index] = reader;
  }
  return readers;
}

function readerOf(
  kind: string,
  { data, schema, pipes = [], factory }: Parameter,
): Reader | undefined {
  if (pipes.length > 0) return undefined;
  if (factory) return schema ? undefined : (context) => factory(data, context);
  const [type, part] = PARTS[kind] ?? [];
  if (!type || !part) return undefined;
  const metadata = { type, data, schema };
  return (context) => {
    const whole = context.getArgByIndex<FastifyRequest>(0)[part] as
      Record<string, unknown> | undefined;
    return validation.transform(data ? whole?.[data] : whole, metadata);
  };
}
