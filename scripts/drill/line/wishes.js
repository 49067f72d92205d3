import { describeLine } from '../../sale/bill.js';

/** Two wishes are the same if their texts are. */
export const describeWish = (lines) => lines.map(describeLine).sort().join(' and ');

/** @param {(productId: number) => number} availableOf */
export const fits = (wish, availableOf) =>
  wish.every(({ productId, quantity }) => quantity <= availableOf(productId));
