import { type AccessMarker, RequireAccess } from '../../common/http/index.js';

/** The access level of an admin route that also accepts `ORDERS_TOKEN`. */
export const ORDERS_ACCESS = 'orders';

/** Opens a route to `ADMIN_TOKEN`, and with `orOrdersToken` to `ORDERS_TOKEN` as well. */
export function ForAdmins({ orOrdersToken = false } = {}): AccessMarker {
  return RequireAccess(orOrdersToken ? ORDERS_ACCESS : 'admin', 'admin');
}
