import type { FastifyReply } from 'fastify';
import { isPolicyHook } from '../cache-control/route-policy.js';
import { addEtag } from '../etag.js';
import { privateField, privateKey } from '../private-fields.js';
import type { Obstacle } from './fast-path.js';
import type { Route } from './route.js';

const HOOKS = ['preSerialization', 'onSend'] as const;
/** A ready-made answer already has the headers that these hooks add. */
const isOwnHook = (hook: unknown) => hook === addEtag || isPolicyHook(hook);

/** Lists the steps that the app has added to sending a body. A direct write would skip them. */
export function addedSendingSteps({ fastify, registrations }: Route): Obstacle[] {
  const appHooks = privateField(fastify, 'fastify.hooks') as Record<string, unknown[]> | undefined;
  if (!appHooks) return ['a version of Fastify whose hooks cannot be read'];
  // A HEAD has the same options as its GET, and one more hook of Fastify's own.
  const routes = registrations.filter(({ method }) => method !== 'HEAD');
  return [
    ...HOOKS.map((name) => {
      const hooks = [appHooks[name], ...routes.map((route) => route[name] ?? [])].flat();
      return !hooks.every(isOwnHook) && `Fastify's ${name} hook`;
    }),
    routes.some(({ schema }) => schema?.response) && 'a response schema',
    Boolean(privateField(fastify, 'fastify.replySerializerDefault')) && 'setReplySerializer()',
  ];
}

/**
 * Returns a test of whether a hook has changed how a reply is sent. The test reads Fastify's
 * private symbols, which it takes from `sample`, since each installed copy of Fastify has its own.
 * If a symbol is not found, every reply counts as changed.
 */
export function changedSendingTest(sample: FastifyReply): (reply: FastifyReply) => boolean {
  const serializer = privateKey(sample, 'fastify.reply.serializer');
  const trailers = privateKey(sample, 'fastify.reply.trailers');
  if (!serializer || !trailers) return () => true;
  return (reply) =>
    Reflect.get(reply, serializer) !== null ||
    Reflect.get(reply, trailers) !== null ||
    Object.hasOwn(reply, 'send');
}
