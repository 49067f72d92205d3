import { createProduct, createShoppers, until, useFleet } from '../support/index.js';

/** A request's deadline, and a little for the answer to arrive. */
const PROMPT_MS = 6_000;

/** One instance whose links can be broken. Each test gets it healthy, with a shopper and a product. */
export function useShopBehindLinks({ env, ...options }: Parameters<typeof useFleet>[0] = {}) {
  const fleet = useFleet({
    ...options,
    sharedMysql: true,
    instances: 1,
    links: true,
    env: { RATE_LIMIT: 'on', ...env },
  });
  const shop = {} as { token: string; product: { id: number; name: string } };
  let keys = 0;

  const send = (method, path, options = {}) =>
    fleet.a.api[method](path, {
      token: shop.token,
      signal: AbortSignal.timeout(PROMPT_MS),
      ...options,
    });
  const order = () =>
    send('post', '/v1/orders', {
      key: `key-${++keys}`,
      body: { productId: shop.product.id, quantity: 1 },
    });
  const health = async () => (await send('get', '/health/ready')).body;
  const recovered = () => until(async () => (await health()).status === 'up', { timeout: 20_000 });

  beforeEach(async () => {
    fleet.a.mysqlLink.heal();
    fleet.a.redisLink.heal();
    await recovered();
    [{ token: shop.token }] = await createShoppers(fleet.a.api, 1);
    shop.product = await createProduct(fleet.a.api);
  });
  return { fleet, shop, send, order, health, recovered };
}
