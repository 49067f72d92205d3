const oneUnitOf = ({ productId }) => [{ productId, quantity: 1 }];
const eachUnit = (lines) => lines.flatMap((line) => Array(line.quantity).fill(oneUnitOf(line)));

/**
 * Each turns an order's lines into the lines of its refunds, which are then sent all at once. The
 * last two ask for a unit too many, so one of their refunds must be refused.
 */
export const REFUND_STYLES = {
  'one unit': (lines) => [oneUnitOf(lines.at(-1))],
  'one line': (lines) => [[lines[0]]],
  'unit by unit': eachUnit,
  'unit by unit, and one more': (lines) => [...eachUnit(lines), oneUnitOf(lines[0])],
  'everything, and one more': (lines) => [lines, oneUnitOf(lines[0])],
};
