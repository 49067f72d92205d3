/** For a BIGINT column whose values are safe integers, which the driver hands over as strings. */
export const bigintAsNumber = {
  to: (value: unknown): unknown => value,
  from: (value: string | number | null): number | null => (value == null ? value : Number(value)),
};
