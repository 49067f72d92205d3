import { mergeLines, type WantedLine } from '../products/index.js';

/** Such as `12x1,13x2`: product ids and quantities. Equal wishes have equal texts. */
export function formatWish(lines: readonly WantedLine[]): string {
  return mergeLines(lines)
    .sort((a, b) => a.productId - b.productId)
    .map(({ productId, quantity }) => `${productId}x${quantity}`)
    .join();
}

export function parseWish(wish: string): WantedLine[] {
  return wish.split(',').map((line) => {
    const [productId, quantity] = line.split('x');
    return { productId: Number(productId), quantity: Number(quantity) };
  });
}

/** SQL for the wish of a row of `reservations`. */
export const WISH = `COALESCE(reservations.wish, CONCAT(reservations.product_id, 'x1'))`;
