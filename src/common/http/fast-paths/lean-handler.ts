import { type CanActivate, ForbiddenException, type HttpServer, type Type } from '@nestjs/common';
import { ApplicationConfig, HttpAdapterHost, type ModuleRef } from '@nestjs/core';
import { ExecutionContextHost } from '@nestjs/core/helpers/execution-context-host.js';
import { RouterExecutionContext } from '@nestjs/core/router/router-execution-context.js';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Callers } from '../../resilience/index.js';
import { accessOf, isAccessGuard } from '../access.js';
import { Deadline } from '../deadline.js';
import { sendProblem } from '../send-problem.js';
import type { FastPath } from './fast-path.js';
import { isJsonBody } from './json-body.js';
import { LeanArguments } from './lean-arguments.js';
import { parametersOf, type Route, statusOf } from './route.js';

type Send = (result: unknown, reply: FastifyReply, request: FastifyRequest) => Promise<unknown>;

/** Does what Nest's pipeline would do for one route, with no promise but the handler's own. */
export class LeanHandler implements FastPath {
  private readonly status: number;
  private readonly arguments: LeanArguments;
  private readonly guard: CanActivate | undefined;
  private readonly callers: Callers | undefined;
  private readonly adapter: HttpServer;
  private readonly sendAsNest: Send;

  constructor(
    private readonly route: Route,
    providers: ModuleRef,
  ) {
    const get = <Provider>(type: Type<Provider>) => providers.get(type, { strict: false });
    const isHot = route.registrations.some(({ config }) => config && 'hotPath' in config);
    this.status = statusOf(route);
    this.arguments = new LeanArguments(parametersOf(route));
    const isPublic = accessOf(route.handler, route.instance.constructor) === 'public';
    this.guard = isPublic
      ? undefined
      : get(ApplicationConfig).getGlobalGuards().find(isAccessGuard);
    this.callers = isHot ? undefined : get(Callers);
    this.adapter = get(HttpAdapterHost).httpAdapter;
    this.sendAsNest = lastStepOfPipeline(route, this.adapter);
  }

  tryAnswer(request: FastifyRequest, reply: FastifyReply): true {
    const deadline = new Deadline(reply, this.callers);
    void deadline.cover(() => this.answer(request, reply, deadline));
    return true;
  }

  private async answer(request: FastifyRequest, reply: FastifyReply, deadline: Deadline) {
    const { instance, handler, invoke } = this.route;
    try {
      const controller = instance.constructor as Type;
      const context = new ExecutionContextHost([request, reply], controller, handler);
      const verdict = this.guard?.canActivate(context) ?? true;
      if (verdict !== true && (await verdict) !== true) throw new ForbiddenException();
      reply.code(this.status);
      const args = this.arguments.read(context);
      const body = await invoke(...(Array.isArray(args) ? args : await args));
      if (body !== undefined && !isJsonBody(body)) await this.sendAsNest(body, reply, request);
      else if (!reply.sent) this.adapter.reply(reply, body);
    } catch (error) {
      sendProblem(reply, error);
    } finally {
      deadline.clear();
    }
  }
}

/** Nest's own code for sending a result. It handles Observables, files, streams and disconnects. */
function lastStepOfPipeline({ handler }: Route, adapter: HttpServer): Send {
  // The first seven arguments serve guards, pipes and interceptors, which this step does not use.
  const _ = undefined as never;
  const pipeline = new RouterExecutionContext(_, _, _, _, _, _, _, adapter);
  return pipeline.createHandleResponseFn(handler, false) as Send;
}
