import type { FastifyInstance } from 'fastify';
import { addEtag } from '../etag.js';
import type { Obstacle } from './fast-path.js';
import type { Route } from './route.js';

const HOOKS = ['preSerialization', 'onSend'] as const;

/** What an app has added to Fastify's way of sending a body, which a write to the socket skips. */
export function addedSendingSteps({ fastify, registrations }: Route): Obstacle[] {
  const appHooks = privateField(fastify, 'fastify.hooks') as Record<string, unknown[]> | undefined;
  if (!appHooks) return ['a version of Fastify whose hooks cannot be read'];
  // A HEAD has the same options as its GET, and one more hook of Fastify's own.
  const routes = registrations.filter(({ method }) => method !== 'HEAD');
  return [
    ...HOOKS.map((name) => {
      const hooks = [appHooks[name], ...routes.map((route) => route[name] ?? [])].flat();
      return hooks.some((hook) => hook !== addEtag) && `Fastify's ${name} hook`;
    }),
    routes.some(({ schema }) => schema?.response) && 'a response schema',
    Boolean(privateField(fastify, 'fastify.replySerializerDefault')) && 'setReplySerializer()',
  ];
}

/** Fastify has no public way to read these back. */
function privateField(fastify: FastifyInstance, description: string): unknown {
  const key = Object.getOwnPropertySymbols(fastify).find((key) => key.description === description);
  return key && Reflect.get(fastify, key);
}
