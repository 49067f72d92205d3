import { get, getPublic } from './api.js';
import { saleRows } from './sale-rows.js';

/** Reads the rows of the Sales table: a page of them, or one by its id. */
export function saleLoader() {
  // The API does not say whether a product has variants. But they are newer than their parent, so
  // whoever pages from the newest product meets them first.
  const parentIds = new Set();

  async function toRows(products) {
    for (const { parentId } of products) if (parentId !== null) parentIds.add(parentId);
    const [parents, offers] = await Promise.all([
      parentsOf(products),
      offersOf(products.filter(({ id }) => parentIds.has(id))),
    ]);
    const described = products.map((product) => ({
      ...product,
      hasVariants: parentIds.has(product.id),
      offered: offers.get(product.id),
    }));
    return saleRows(described, parents);
  }

  return {
    async page(query, isFirst) {
      const [page, stock] = await Promise.all([get(`/products${query}`), get(`/stock${query}`)]);
      const levels = new Map(stock.items.map((item) => [item.productId, item]));
      if (isFirst) parentIds.clear();
      const products = page.items.map((product) => ({ ...levels.get(product.id), ...product }));
      return { page, sales: await toRows(products) };
    },
    async one(id) {
      const product = /^[1-9]\d{0,14}$/.test(id) && (await find(id));
      return { sales: product ? await toRows([product]) : [] };
    },
  };
}

async function find(id) {
  try {
    const parts = await Promise.all([get(`/products/${id}`), get(`/products/${id}/stock`)]);
    return Object.assign(...parts);
  } catch (error) {
    if (error.status === 404) return undefined;
    throw error;
  }
}

async function parentsOf(products) {
  const ids = new Set(products.flatMap(({ parentId }) => parentId ?? []));
  const entryOf = async (id) => [id, products.find((one) => one.id === id) ?? (await find(id))];
  return new Map(await Promise.all([...ids].map(entryOf)));
}

/** The units that shoppers are offered. Unlike a parent's levels, they leave out draft variants. */
async function offersOf(parents) {
  const ids = parents.filter(({ status }) => status !== 'draft').map(({ id }) => id);
  if (ids.length === 0) return new Map();
  const { items } = await getPublic(`/stock?productIds=${ids.join()}`);
  return new Map(items.map(({ productId, available }) => [productId, available]));
}
