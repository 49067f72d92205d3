import { PASS_THROUGH } from '../common/decorating/index.js';

/**
 * Has the decorators on this one instance just call their methods: no cache, batch, lock or
 * transaction, and so no servers.
 *
 * @example
 * const articles = passThrough(new ArticlesService(fakeRepository));
 */
export function passThrough<Service extends object>(service: Service): Service {
  return Object.defineProperty(service, PASS_THROUGH, { value: true });
}
