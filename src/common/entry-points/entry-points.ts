import { PATH_METADATA } from '@nestjs/common/constants.js';

/** How Nest calls a method, which decides whether its guards and interceptors run, and on what. */
export type EntryPoint =
  | 'an HTTP route'
  | 'a GraphQL query or mutation'
  | 'a GraphQL subscription'
  | 'a GraphQL field resolver'
  | 'a WebSocket message handler'
  | 'a microservice handler'
  | 'a plain method';

/** The metadata keys are spelt out, since the packages that define them may not be installed. */
export function entryPointOf(method: object, owner: object): EntryPoint {
  const has = (key: string) => Reflect.hasMetadata(key, method);
  // Check these first: a method that is also a route can still be called with no HTTP request.
  if (has('microservices:pattern')) return 'a microservice handler';
  if (has('websockets:message_mapping')) return 'a WebSocket message handler';
  if (has(PATH_METADATA)) return 'an HTTP route';
  if (has('graphql:resolve_property') || has('graphql:resolve_reference')) {
    return 'a GraphQL field resolver';
  }
  const typeOn = (target: object): unknown => Reflect.getMetadata('graphql:resolver_type', target);
  const type = typeOn(method) ?? typeOn(owner);
  if (type === 'Query' || type === 'Mutation') return 'a GraphQL query or mutation';
  return type === 'Subscription' ? 'a GraphQL subscription' : 'a plain method';
}
