import { randomUUID } from 'node:crypto';

const USERS_PER_REQUEST = 1000;

/**
 * A live product, on sale with 100 units unless `overrides` says otherwise.
 * @param {import('./api.js').Api} api
 */
export function createProduct(api, overrides = {}) {
  const product = { name: 'Storm lantern', priceCents: 4900, stock: 100, ...overrides };
  return create(api, '/v1/admin/products', product);
}

/**
 * New users, each signed in.
 * @param {import('./api.js').Api} api
 * @param {number} count
 * @returns {Promise<{ id: number, token: string }[]>}
 */
export async function createShoppers(api, count) {
  const group = randomUUID();
  const shoppers = [];
  while (shoppers.length < count) {
    const length = Math.min(USERS_PER_REQUEST, count - shoppers.length);
    const users = Array.from({ length }, (_, index) => {
      const number = shoppers.length + index + 1;
      return { email: `${number}.${group}@example.com`, nickname: `Shopper ${number}` };
    });
    const imported = await create(api, '/v1/admin/users', { users });
    const userIds = imported.items.map(({ id }) => id);
    const sessions = await create(api, '/v1/admin/sessions', { userIds });
    shoppers.push(...sessions.items.map(({ userId, token }) => ({ id: userId, token })));
  }
  return shoppers;
}

async function create(api, path, body) {
  const answer = await api.admin.post(path, { body });
  if (answer.status !== 201) {
    throw new Error(`POST ${path} answered ${answer.status}: ${JSON.stringify(answer.body)}`);
  }
  return answer.body;
}
