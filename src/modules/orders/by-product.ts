/** Each product's items, in the order given. */
export function byProduct<Item>(
  items: readonly Item[],
  productOf: (item: Item) => number,
): Map<number, Item[]> {
  const groups = new Map<number, Item[]>();
  for (const item of items) {
    const productId = productOf(item);
    if (!groups.get(productId)?.push(item)) groups.set(productId, [item]);
  }
  return groups;
}
