import { inspect, types } from 'node:util';

/**
 * Converts an item to JSON without losing a `NaN` or a Map, which may be the reason that it failed.
 */
export function toShowable(item: unknown): unknown {
  try {
    return JSON.parse(JSON.stringify(item, replace)) as unknown;
  } catch {
    // A registered class can hold a cycle, or have a `toJSON` that throws.
    return inspect(item, { depth: 8, customInspect: false });
  }
}

function replace(_name: string, value: unknown): unknown {
  if (value === undefined) return null;
  if (types.isMap(value) || types.isSet(value)) return [...value];
  const isOddNumber = typeof value === 'number' && !Number.isFinite(value);
  return isOddNumber || typeof value === 'bigint' ? String(value) : value;
}
