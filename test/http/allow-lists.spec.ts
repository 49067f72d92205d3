import {
  Body,
  createParamDecorator,
  Get,
  Header,
  Headers,
  HttpCode,
  Injectable,
  Ip,
  Logger,
  Module,
  Next,
  Param,
  ParseIntPipe,
  Post,
  Query,
  Redirect,
  Req,
  Res,
  Scope,
  SetMetadata,
  UseFilters,
  UseGuards,
  UseInterceptors,
  UsePipes,
  Version,
  VersioningType,
} from '@nestjs/common';
import { APP_GUARD, APP_PIPE, DiscoveryModule, NestFactory } from '@nestjs/core';
import { RouteConfig, RouteSchema } from '@nestjs/platform-fastify';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { DecoratedMethods } from '../../src/common/decorating/index.js';
import { DisplayMemory } from '../../src/common/display-cache/index.js';
import {
  ForDisplay,
  ForUsers,
  HotPath,
  HttpAdapter,
  IdParam,
  LeanRoute,
  Public,
  ReadyMade,
  Returns,
  Summary,
} from '../../src/common/http/index.js';
import type { FastPath } from '../../src/common/http/fast-paths/fast-path.js';
import { KeptAnswers } from '../../src/common/http/fast-paths/kept-answers.js';
import { LeanHandler } from '../../src/common/http/fast-paths/lean-handler.js';
import { ReadyMadeAnswers } from '../../src/common/http/fast-paths/ready-made-answers.js';
import { FastPaths } from '../../src/common/http/fast-paths/fast-paths.js';
import { Shutdown } from '../../src/common/lifecycle/index.js';
import { Health } from '../../src/common/observability/index.js';
import { Callers } from '../../src/common/resilience/index.js';
import { Caches, defineCache, Metrics } from '../../src/index.js';
import { controllerOf, type RouteParts, Wrapped } from './routes.js';

const things = defineCache<number, object>({ name: 'thing' });

const FAST_PATHS = {
  ReadyMade: [() => ReadyMade(things), ReadyMadeAnswers],
  Kept: [() => ReadyMade({ keepFor: '1s' }), KeptAnswers],
  LeanRoute: [LeanRoute, LeanHandler],
} as const;
type Name = keyof typeof FAST_PATHS;
const ALL = Object.keys(FAST_PATHS) as Name[];
const BOTH_READY_MADE: Name[] = ['ReadyMade', 'Kept'];

interface Case extends Partial<RouteParts> {
  route?: MethodDecorator;
  /** Written beneath the fast path's decorator, where `onMethod` is above it. */
  beneath?: any[];
  providers?: any[];
  prepare?: (app) => unknown;
  afterInit?: (app) => unknown;
  beside?: (controller) => any[];
  request?: (url: string) => object;
}

afterEach(() => jest.restoreAllMocks());

/** Serves the case under each fast path. Deciding needs no server, so the cache is always empty. */
async function serve(given: Case) {
  const { route = Get(':id'), onMethod = [], beneath = [], onClass = [], providers = [] } = given;
  const controllers = ALL.flatMap((name) => {
    const controller = controllerOf(name, {
      parameters: [IdParam()],
      ...given,
      onMethod: [route, ...onMethod, FAST_PATHS[name][0](), ...beneath],
      onClass: [...onClass, Public()],
    });
    return [controller, ...(given.beside?.(controller) ?? [])];
  });
  const caches = { provide: Caches, useValue: { peek() {} } };
  const memory = { provide: DisplayMemory, useValue: { open: () => ({ current() {} }) } };
  @Module({
    imports: [DiscoveryModule],
    controllers,
    providers: [
      FastPaths,
      DecoratedMethods,
      Callers,
      Health,
      Metrics,
      Shutdown,
      caches,
      memory,
      ...providers,
    ],
  })
  class Host {}

  const warn = jest.spyOn(Logger.prototype, 'warn');
  const asked = ALL.map((name) =>
    jest.spyOn(FAST_PATHS[name][1].prototype as FastPath, 'tryAnswer'),
  );
  const adapter = new HttpAdapter({ corsOrigins: [], trustProxy: [] });
  const app: any = await NestFactory.create(Host, adapter, { logger: false, bodyParser: false });
  adapter.instrument(app);
  given.prepare?.(app);
  await app.init();
  given.afterInit?.(app);
  for (const name of ALL) await app.inject({ url: `/${name}/7`, ...given.request?.(`/${name}/7`) });
  await app.close();
  return {
    off: ALL.filter((_, index) => asked[index].mock.calls.length === 0),
    lines: warn.mock.calls.map(([line]) => line),
  };
}

const guard = { canActivate: () => true };
const interceptor = { intercept: (_, next) => next.handle() };
const pipe = { transform: (value) => value };
const filter = { catch: (_, host) => host.switchToHttp().getResponse().send() };
const hook = (_request, _reply, payload, done) => done(null, payload);
const fastifyOf = (app) => app.getHttpAdapter().getInstance();
const wrapped = Wrapped((call) => call());
const Custom = createParamDecorator(() => 1);
const second = (parameter) => ({ parameters: [IdParam(), parameter] });

class Trim {
  transform = (value) => value;
}

class Tracer {
  intercept = interceptor.intercept;
}
class Rewriter extends Tracer {}

const withInterceptor = (global, declared): Case => ({
  prepare: (app) => app.useGlobalInterceptors(global).get(FastPaths).declarePassive([declared]),
});

@Injectable({ scope: Scope.REQUEST })
class PerRequest {
  canActivate = () => true;
}

function heirOf(parent) {
  class Heir extends parent {}
  Reflect.defineMetadata('path', `heir-${Reflect.getMetadata('path', parent)}`, Heir);
  ForUsers()(Heir);
  return [Heir];
}

function addHookToRoutes(app) {
  fastifyOf(app).addHook('onRoute', (route) => {
    route.onSend = [route.onSend ?? [], hook].flat();
  });
}

const CLOSING: [obstacle: string, off: Name[], given: Case][] = [
  ['a guard', ALL, { onMethod: [UseGuards(guard)] }],
  ['a guard', ALL, { onClass: [UseGuards(guard)] }],
  ['an interceptor', ALL, { beneath: [UseInterceptors(interceptor)] }],
  ['a pipe', ALL, { onMethod: [UsePipes(pipe)] }],
  ['a pipe on parameter 1', ALL, { parameters: [Param('id', ParseIntPipe)] }],
  ['a filter', ['Kept', 'LeanRoute'], { onClass: [UseFilters(filter)] }],
  ['@Header()', ALL, { onMethod: [Header('a', 'b')] }],
  ['@Redirect()', ALL, { onMethod: [Redirect('/')] }],
  ['@RouteSchema()', BOTH_READY_MADE, { onMethod: [RouteSchema({})] }],
  ["the controller's host", ALL, { controller: { host: 'localhost' } }],
  ['the metadata "roles"', ALL, { onMethod: [SetMetadata('roles', ['staff'])] }],
  ['the metadata "roles"', ALL, { onClass: [SetMetadata('roles', false)] }],
  ['the metadata "Symbol(own)"', BOTH_READY_MADE, { onMethod: [SetMetadata(Symbol('own'), 1)] }],
  ['a decorator that wraps the method', BOTH_READY_MADE, { onMethod: [wrapped] }],
  ['a decorator that wraps the method', BOTH_READY_MADE, { beneath: [wrapped] }],
  ['access other than @Public()', BOTH_READY_MADE, { onMethod: [ForUsers()] }],
  ['the decorator of parameter 2', ['ReadyMade'], second(Query('lang'))],
  ['the decorator of parameter 2', BOTH_READY_MADE, second(Body())],
  ['the decorator of parameter 2', BOTH_READY_MADE, second(Custom())],
  ['the decorator of parameter 2', BOTH_READY_MADE, second(Req())],
  ['the decorator of parameter 2', BOTH_READY_MADE, second(Headers('host'))],
  ['the decorator of parameter 2', BOTH_READY_MADE, second(Ip())],
  ['the decorator of parameter 2', BOTH_READY_MADE, second(Res({ passthrough: true }))],
  ['a status other than 200', BOTH_READY_MADE, { onMethod: [HttpCode(203)] }],
  [
    'a method other than GET',
    BOTH_READY_MADE,
    { route: Post(':id'), request: () => ({ method: 'POST' }) },
  ],
  [
    'path parameters other than just :id',
    ['ReadyMade'],
    { route: Get(':id/:part'), request: (url) => ({ url: `${url}/a` }) },
  ],
  [
    'path parameters other than just :id',
    ['ReadyMade'],
    { prepare: (app) => app.setGlobalPrefix(':shop'), request: (url) => ({ url: `/a${url}` }) },
  ],
  ['a controller that is not a singleton', ALL, { controller: { scope: Scope.REQUEST } }],
  ['a second controller with the same method', ALL, { beside: heirOf }],
  ['a missing route, or a @RouteConfig() above it', ALL, { onMethod: [RouteConfig({ a: 1 })] }],
  ['a global guard', ALL, { prepare: (app) => app.useGlobalGuards(guard) }],
  ['a global interceptor', ALL, { prepare: (app) => app.useGlobalInterceptors(interceptor) }],
  ['the global interceptor Rewriter', ALL, withInterceptor(new Rewriter(), Tracer)],
  ['@ForDisplay()', ['ReadyMade'], { onMethod: [ForDisplay()] }],
  ['the global pipe Trim', ALL, { providers: [{ provide: APP_PIPE, useClass: Trim }] }],
  [
    'the global guard PerRequest',
    ALL,
    { providers: [{ provide: APP_GUARD, useClass: PerRequest, scope: Scope.REQUEST }] },
  ],
  ['a global filter', ['Kept', 'LeanRoute'], { prepare: (app) => app.useGlobalFilters(filter) }],
  [
    'setOnRouteTriggered()',
    ALL,
    { prepare: (app) => app.getHttpAdapter().setOnRouteTriggered(() => {}) },
  ],
  ["Fastify's onSend hook", BOTH_READY_MADE, { prepare: addHookToRoutes }],
  [
    "Fastify's onSend hook",
    BOTH_READY_MADE,
    { afterInit: (app) => fastifyOf(app).addHook('onSend', hook) },
  ],
  [
    "Fastify's preSerialization hook",
    BOTH_READY_MADE,
    { prepare: (app) => fastifyOf(app).addHook('preSerialization', hook) },
  ],
  [
    'setReplySerializer()',
    BOTH_READY_MADE,
    { prepare: (app) => fastifyOf(app).setReplySerializer(JSON.stringify) },
  ],
];

it.each(CLOSING)('%s turns off %p, and one line says so', async (obstacle, off, given) => {
  const decorators = new Set(off.map((name) => (name === 'Kept' ? 'ReadyMade' : name)));
  const routes = [...decorators].map((name) => `@${name} on Things.find`).join(', ');
  expect(await serve(given)).toEqual({
    off,
    lines: [expect.stringContaining(`Because of ${obstacle}: ${routes}.`)],
  });
});

it.each<[string, Case]>([
  ['the decorator of parameter 2', { ...second(Next()), method: () => Promise.reject(Error()) }],
  ['@Res() without passthrough', { ...second(Res()), method: (_id, reply) => reply.send() }],
  [
    'the form of the path /LeanRoute/:id/:id',
    { route: Get(':id/:id'), request: (url) => ({ url: `${url}/7` }) },
  ],
])('%s turns off even a lean route', async (obstacle, given) => {
  expect(await serve(given)).toEqual({ off: ALL, lines: [expect.stringContaining(obstacle)] });
});

it.each<[string, Case]>([
  ['nothing else', {}],
  ['OpenAPI', { onMethod: [Summary('Find'), Returns(200)], onClass: [ApiTags('things')] }],
  ['@HotPath() and a config', { onMethod: [HotPath()], beneath: [RouteConfig({ a: 1 })] }],
  ['a schema for the key', { parameters: [Param('id', { schema: z.string().max(9) })] }],
  ['a passive interceptor, declared by its class', withInterceptor(new Tracer(), Tracer)],
  ['a passive interceptor, declared by its name', withInterceptor(new Tracer(), 'Tracer')],
  ['a passive interceptor, declared itself', withInterceptor(interceptor, interceptor)],
  ['several paths', { route: Get([':id', 'old/:id']) }],
  ['middleware', { prepare: (app) => app.use((_request, _response, next) => next()) }],
  [
    'a version',
    {
      onMethod: [Version('2')],
      prepare: (app) => app.enableVersioning({ type: VersioningType.HEADER, header: 'v' }),
      request: () => ({ headers: { v: '2' } }),
    },
  ],
])('a route with %s keeps every fast path, and nothing is logged', async (_, given) => {
  expect(await serve(given)).toEqual({ off: [], lines: [] });
});

it('says how to declare an interceptor passive, only if one is in the way', async () => {
  const advice = expect.stringContaining('passiveInterceptors');
  const { lines } = await serve(withInterceptor(new Tracer(), 'Other'));
  expect(lines).toEqual([advice]);
  expect(lines[0]).toContain('It lists "Other", but no global interceptor has that name.');
  jest.restoreAllMocks();
  const guarded = { ...withInterceptor(new Tracer(), Tracer), onMethod: [UseGuards(guard)] };
  expect((await serve(guarded)).lines).not.toEqual([advice]);
});

it('asks @ReadyMade before @LeanRoute, in either order', async () => {
  const stacked: Case[] = [{ onMethod: [LeanRoute()] }, { beneath: [LeanRoute()] }];
  for (const given of stacked) {
    expect((await serve(given)).off).toEqual([]);
    jest.restoreAllMocks();
  }
});

it.each([
  [{ dependsOn: [] }, 'keepFor of @ReadyMade must be'],
  ['1s', 'keepFor of @ReadyMade must be'],
  [{ keepFor: '1s', dependsOn: {} }, 'dependsOn of @ReadyMade must be a list'],
])('refuses @ReadyMade(%j)', (options: any, message) => {
  expect(() => ReadyMade(options)).toThrow(message);
});
