import { type CanActivate, ForbiddenException, type HttpServer, type Type } from '@nestjs/common';
import { ApplicationConfig, HttpAdapterHost, type ModuleRef } from '@nestjs/core';
import { ExecutionContextHost } from '@nestjs/core/helpers/execution-context-host.js';
import { InterceptorsConsumer } from '@nestjs/core/interceptors/interceptors-consumer.js';
import { RouterExecutionContext } from '@nestjs/core/router/router-execution-context.js';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { isObservable, type Observable, ReplaySubject } from 'rxjs';
import { Callers } from '../../resilience/index.js';
import { accessOf, isAccessGuard } from '../access.js';
import { Deadline } from '../deadline.js';
import { sendProblem } from '../send-problem.js';
import type { FastPath } from './fast-path.js';
import { isJsonBody } from './json-body.js';
import { LeanArguments } from './lean-arguments.js';
import type { ReadyAnswer } from './ready-answer.js';
import { parametersOf, type Route, statusOf } from './route.js';

type Send = (
  result: unknown,
  reply: FastifyReply,
  request: FastifyRequest,
  returnedObservable?: Observable<void>,
) => Promise<unknown>;

/** Is given the JSON body that the method has returned, and may return it ready to be sent. */
type OnJson = (body: object) => ReadyAnswer | undefined;

const interceptorChain = new InterceptorsConsumer();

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

  tryAnswer(request: FastifyRequest, reply: FastifyReply, onJson?: OnJson): true {
    const deadline = new Deadline(reply, this.callers);
    void deadline.cover(() => this.answer(request, reply, deadline, onJson));
    return true;
  }

  private async answer(
    request: FastifyRequest,
    reply: FastifyReply,
    deadline: Deadline,
    onJson?: OnJson,
  ) {
    const { instance, handler, passiveInterceptors } = this.route;
    try {
      const controller = instance.constructor as Type;
      const context = new ExecutionContextHost([request, reply], controller, handler);
      const verdict = this.guard?.canActivate(context) ?? true;
      if (verdict !== true && (await verdict) !== true) throw new ForbiddenException();
      reply.code(this.status);
      if (passiveInterceptors.length > 0) return await this.answerIntercepted(context, onJson);
      const body = await this.call(context);
      if (body !== undefined && !isJsonBody(body))
        return await this.sendAsNest(body, reply, request);
      const ready = body && onJson?.(body);
      if (!reply.sent && !ready?.trySend(reply)) this.adapter.reply(reply, body);
    } catch (error) {
      sendProblem(reply, error);
    } finally {
      deadline.clear();
    }
  }

  private call(context: ExecutionContextHost): unknown {
    const { invoke } = this.route;
    const args = this.arguments.read(context);
    return Array.isArray(args) ? invoke(...args) : args.then((read) => invoke(...read));
  }

  /** As in Nest, the interceptors see the errors of the arguments and of the method. */
  private async answerIntercepted(context: ExecutionContextHost, onJson?: OnJson) {
    const { instance, handler, passiveInterceptors } = this.route;
    const [request, reply] = context.getArgs<[FastifyRequest, FastifyReply]>();
    // When the client leaves, Nest unsubscribes only if the method itself returned an Observable.
    // Otherwise the interceptors stay subscribed, and so still see a later error.
    const returnedObservable = new ReplaySubject<void>(1);
    const call = async () => {
      const body = await this.call(context);
      if (isObservable(body)) returnedObservable.next();
      else if (onJson && isJsonBody(body)) onJson(body);
      return body;
    };
    const result: unknown = await interceptorChain.intercept(
      [...passiveInterceptors],
      [request, reply],
      instance,
      handler,
      call,
      'http',
    );
    await this.sendAsNest(result, reply, request, returnedObservable);
  }
}

/** Nest's own code for sending a result. It handles Observables, files, streams and disconnects. */
function lastStepOfPipeline({ handler }: Route, adapter: HttpServer): Send {
  // The first seven arguments serve guards, pipes and interceptors, which this step does not use.
  const _ = undefined as never;
  const pipeline = new RouterExecutionContext(_, _, _, _, _, _, _, adapter);
  return pipeline.createHandleResponseFn(handler, false) as Send;
}
