import type { ValueTransformer } from 'typeorm';

/** For a BIGINT column whose values are safe integers, which the driver hands over as strings. */
export const bigintAsNumber: ValueTransformer = {
  to: (value: unknown) => value,
  from: (value: string | number | null) => (value == null ? value : Number(value)),
};
