import type { DiscoveryService } from '@nestjs/core';
import type {
  FastifyReply,
  onSendHookHandler,
  preSerializationHookHandler,
  RouteOptions,
} from 'fastify';
import { accessOf } from '../access.js';
import { controllerMethods } from '../controller-methods.js';
import { AddRouteConfig, routeConfigOf } from '../route-config.js';
import type { ForDisplayOptions } from './for-display.decorator.js';
import { CACHE_CONTROL, NEVER_KEPT, publicPolicy } from './policies.js';

export interface CachingConfig {
  readonly etag?: true;
  readonly forDisplay?: ForDisplayOptions<unknown>;
  readonly isPrivate?: true;
}

const policyHooks = new WeakSet<object>();

/**
 * Sets `isPrivate` in the config of each route that needs a token, since Fastify's hooks cannot see
 * the access markers. Call it before Nest registers the routes.
 */
export function markPrivateRoutes(discovery: DiscoveryService): void {
  for (const { controller, prototype, property, handler } of controllerMethods(discovery)) {
    const { etag, forDisplay }: CachingConfig = routeConfigOf(handler);
    if ((etag || forDisplay) && accessOf(handler, controller) !== 'public') {
      AddRouteConfig({ isPrivate: true })(prototype, property, { value: handler });
    }
  }
}

/**
 * Adds the hooks that let caches keep a route's responses. A route that gets none has the default
 * of `NoStoreResponse`.
 */
export function addCachePolicy(route: RouteOptions): void {
  const { etag, forDisplay, isPrivate } = (route.config ?? {}) as CachingConfig;
  const isRead = [route.method].flat().every((method) => method === 'GET' || method === 'HEAD');
  if (isPrivate || !isRead) {
    if (!forDisplay) return;
    throw new Error(
      `@ForDisplay() lets a CDN give one response to everyone, but ${String(route.method)} ` +
        `${route.url} is not a @Public() GET. Remove the decorator, or make the route one.`,
    );
  }
  if (forDisplay) {
    route.preSerialization = [route.preSerialization ?? [], forbidFallbacks({ forDisplay })].flat();
    route.onSend = [route.onSend ?? [], allowForASecond].flat();
  } else if (etag) {
    route.onSend = [route.onSend ?? [], allowRevalidation].flat();
  }
}

export function isForDisplay({ config }: RouteOptions): boolean {
  return config !== undefined && 'forDisplay' in config;
}

/** Whether `addCachePolicy` added this hook. */
export function isPolicyHook(hook: unknown): boolean {
  return policyHooks.has(hook as object);
}

/** Whether the request has a token, or the response sets a cookie. */
export function isPersonal(reply: FastifyReply): boolean {
  return reply.request.headers.authorization !== undefined || reply.hasHeader('set-cookie');
}

/** Whether a handler's result stands in for one that could not be read in full. */
export function isFallback(body: unknown, { forDisplay }: CachingConfig): boolean {
  const degraded = (body as { degraded?: unknown } | null)?.degraded;
  return (Array.isArray(degraded) && degraded.length > 0) || Boolean(forDisplay?.unless?.(body));
}

const allowRevalidation = policyHook(false);
const allowForASecond = policyHook(true);

function policyHook(isForDisplay: boolean): onSendHookHandler {
  const hook: onSendHookHandler = (_request, reply, payload, done) => {
    if (!reply.hasHeader(CACHE_CONTROL)) {
      const policy = publicPolicy(isForDisplay, {
        status: reply.statusCode,
        isPersonal: isPersonal(reply),
        hasEtag: reply.hasHeader('etag'),
      });
      reply.header(CACHE_CONTROL, policy);
    }
    done(null, payload);
  };
  policyHooks.add(hook);
  return hook;
}

/** One instance's fallback must not be served in place of the other instances' full responses. */
function forbidFallbacks(config: CachingConfig): preSerializationHookHandler {
  const hook: preSerializationHookHandler = (_request, reply, body, done) => {
    // An exception filter's body is not the handler's result, which is what `unless` expects.
    const isUndecided = reply.statusCode === 200 && !reply.hasHeader(CACHE_CONTROL);
    if (isUndecided && isFallback(body, config)) reply.header(CACHE_CONTROL, NEVER_KEPT);
    done(null, body);
  };
  policyHooks.add(hook);
  return hook;
}
