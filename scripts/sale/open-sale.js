import { createProduct } from '../harness/index.js';
import { Sale } from './sale.js';

const DAY_MS = 86_400_000;

/**
 * Puts on sale a parent with reservations open, its variants, and an extra product that has none.
 * Each is given as the fields to create it with.
 * @param {import('./client.js').Client} client
 * @param {{ parent: object, variants: object[], extra: object }} terms
 */
export async function openSale(client, { parent, variants, extra }) {
  const create = async (fields) => {
    const { id } = await createProduct(client.instances[0].api, fields);
    return { id, ...fields };
  };
  const reservationWindow = {
    opensAt: new Date(Date.now() - DAY_MS),
    closesAt: new Date(Date.now() + DAY_MS),
  };
  const main = await create({ ...parent, priceCents: 0, stock: 0, reservationWindow });
  const others = [...variants.map((variant) => ({ ...variant, parentId: main.id })), extra];
  return new Sale(client, main, await Promise.all(others.map(create)));
}
