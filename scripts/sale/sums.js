export const sum = (items, amountOf) => items.reduce((total, item) => total + amountOf(item), 0);

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  }
  return groups;
}

/** The units of these products in some orders or refunds. */
export function unitsOf(items, productIds) {
  const unitsIn = ({ productId, quantity }) => (productIds.includes(productId) ? quantity : 0);
  return sum(items, ({ lines }) => sum(lines, unitsIn));
}

/** The same, less what has been refunded of these stored orders. */
export function keptUnitsOf(rows, productIds) {
  return sum(rows, (row) => unitsOf([row], productIds) - unitsOf(row.refunds, productIds));
}

/** What the lines of a stored order cost before any discount, in all and as far as refunded. */
export function listPricesOf({ lines }) {
  return {
    all: sum(lines, (line) => line.quantity * line.unitPriceCents),
    refunded: sum(lines, (line) => line.refundedQuantity * line.unitPriceCents),
  };
}
