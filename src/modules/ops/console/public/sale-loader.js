import { get } from './api.js';
import { saleRows } from './sale-rows.js';

/** Reads a page of the Sales table. */
export async function loadPage(query) {
  const [page, stock] = await Promise.all([get(`/products${query}`), get(`/stock${query}`)]);
  const levels = new Map(stock.items.map((item) => [item.productId, item]));
  const products = page.items.map((product) => ({ ...levels.get(product.id), ...product }));
  return { page, sales: saleRows(products, await parentsOf(products)) };
}

export async function loadOne(id) {
  const product = /^[1-9]\d{0,14}$/.test(id) && (await find(id));
  return { sales: product ? saleRows([product], await parentsOf([product])) : [] };
}

async function find(id) {
  try {
    const [product, stock] = await Promise.all([get(`/products/${id}`), get(`/stock?ids=${id}`)]);
    return { ...stock.items[0], ...product };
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
