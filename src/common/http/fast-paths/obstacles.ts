import * as nest from '@nestjs/common/constants.js';
import type { ApplicationConfig } from '@nestjs/core';
import * as fastify from '@nestjs/platform-fastify/constants.js';
import { ACCESS, accessOf, isAccessGuard } from '../access.js';
import { ProblemFilter } from '../problem.filter.js';
import { ValidationPipe } from '../validation.pipe.js';
import { type AllowList, FAST_PATHS, type DeclaredFastPath, type Obstacle } from './fast-path.js';
import { isPlainPath, parametersOf, type Route } from './route.js';

/** Metadata that every fast path supports: it has no effect on a request, or has its own check. */
const ALWAYS_SUPPORTED = new Set<unknown>([
  // Routing, which is Fastify's work.
  nest.CONTROLLER_WATERMARK,
  nest.PATH_METADATA,
  nest.METHOD_METADATA,
  nest.VERSION_METADATA,
  fastify.FASTIFY_ROUTE_CONFIG_METADATA,
  fastify.FASTIFY_ROUTE_CONSTRAINTS_METADATA,
  // Injection.
  nest.INJECTABLE_WATERMARK,
  nest.SCOPE_OPTIONS_METADATA,
  nest.SELF_DECLARED_DEPS_METADATA,
  nest.OPTIONAL_DEPS_METADATA,
  nest.PROPERTY_DEPS_METADATA,
  nest.OPTIONAL_PROPERTY_DEPS_METADATA,
  // These have their own checks, below or in the fast path's `AllowList`.
  nest.ROUTE_ARGS_METADATA,
  nest.RESPONSE_PASSTHROUGH_METADATA,
  nest.HTTP_CODE_METADATA,
  ACCESS,
  FAST_PATHS,
]);

/** The compiler's types, and OpenAPI. */
const DESCRIPTIVE = /^(design:|swagger\/)/;

/** Readable names for the log. A key that is not listed here still disables a fast path. */
const READABLE_NAMES: Record<string | symbol, string> = {
  [nest.GUARDS_METADATA]: 'a guard',
  [nest.INTERCEPTORS_METADATA]: 'an interceptor',
  [nest.PIPES_METADATA]: 'a pipe',
  [nest.EXCEPTION_FILTERS_METADATA]: 'a filter',
  [nest.HEADERS_METADATA]: '@Header()',
  [nest.HOST_METADATA]: "the controller's host",
  [nest.REDIRECT_METADATA]: '@Redirect()',
  [nest.RENDER_METADATA]: '@Render()',
  [nest.SSE_METADATA]: '@Sse()',
  [fastify.FASTIFY_ROUTE_SCHEMA_METADATA]: '@RouteSchema()',
};

/**
 * Lists what the app, the controller or the route has that the fast path is not known to support.
 */
export function obstaclesTo(
  path: DeclaredFastPath,
  route: Route,
  app: ApplicationConfig,
): string[] {
  const { allowList } = path;
  return [
    ...globalEnhancers(app, route, allowList),
    !route.isOnSingleton && 'a controller that is not a singleton',
    ...unknownMetadata(route, allowList),
    ...unknownParameters(route, allowList),
    // For a path that is not plain, Nest matches the URL a second time, after Fastify has.
    ...route.registrations.map(({ url }) => !isPlainPath(url) && `the form of the path ${url}`),
    ...(allowList.callsMethod ? [] : skippedWithMethod(route, path)),
    ...(allowList.otherObstacles?.(route) ?? []),
  ].filter((obstacle) => obstacle !== false);
}

function globalEnhancers(app: ApplicationConfig, route: Route, { metadata }: AllowList): string[] {
  const named = (kind: string, singletons: object[], scoped: { metatype: unknown }[]) =>
    [...singletons.map(({ constructor }) => constructor), ...scoped.map(({ metatype }) => metatype)]
      .map((type) => (typeof type === 'function' && type.name !== 'Object' ? type.name : ''))
      .map((name) => (name ? `the global ${kind} ${name}` : `a global ${kind}`));
  const guards = app.getGlobalGuards().filter((guard) => !isAccessGuard(guard));
  const interceptors = app
    .getGlobalInterceptors()
    .filter((interceptor) => !route.passiveInterceptors.includes(interceptor));
  const pipes = app.getGlobalPipes().filter((pipe) => !(pipe instanceof ValidationPipe));
  const filters = app.getGlobalFilters().filter((filter) => !(filter instanceof ProblemFilter));
  return [
    ...named('guard', guards, app.getGlobalRequestGuards()),
    ...named('interceptor', interceptors, app.getGlobalRequestInterceptors()),
    ...named('pipe', pipes, app.getGlobalRequestPipes()),
    ...(metadata.includes(nest.EXCEPTION_FILTERS_METADATA)
      ? []
      : named('filter', filters, app.getGlobalRequestFilters())),
  ];
}

function unknownMetadata({ handler, instance, property }: Route, allowList: AllowList): string[] {
  const isSupported = (key: string | symbol) =>
    ALWAYS_SUPPORTED.has(key) ||
    // Nest's own keys are strings. A symbol belongs to a decorator that wraps the method, and so
    // takes effect whenever the method is called.
    (typeof key === 'symbol'
      ? allowList.callsMethod
      : DESCRIPTIVE.test(key) || allowList.metadata.includes(key));
  return [
    ...keysInUse(handler),
    ...keysInUse(instance, property),
    ...keysInUse(instance.constructor),
    ...keysInUse(instance.constructor, property),
  ]
    .filter((key) => !isSupported(key))
    .map((key) => READABLE_NAMES[key] ?? `the metadata "${String(key)}"`);
}

/**
 * Skips empty metadata: `@Controller()` always records a host, and `@UseGuards()` an empty list.
 */
function keysInUse(target: object, property?: string | symbol): (string | symbol)[] {
  const keys = Reflect.getMetadataKeys(target, property!) as (string | symbol)[];
  return keys.filter((key) => [Reflect.getMetadata(key, target, property!) ?? []].flat().length);
}

function unknownParameters(route: Route, { allowsParameter }: AllowList): Obstacle[] {
  return parametersOf(route).map((parameter) => {
    const subject = `parameter ${parameter.index + 1}`;
    if (parameter.pipes?.length) return `a pipe on ${subject}`;
    return !allowsParameter(parameter) && `the decorator of ${subject}`;
  });
}

function skippedWithMethod(
  { handler, instance }: Route,
  { declaredMethod }: DeclaredFastPath,
): Obstacle[] {
  return [
    accessOf(handler, instance.constructor) !== 'public' && 'access other than @Public()',
    handler !== declaredMethod && 'a decorator that wraps the method',
  ];
}
