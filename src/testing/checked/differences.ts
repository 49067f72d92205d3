import { inspect, isDeepStrictEqual } from 'node:util';

const MOST_SHOWN = 3;
const LONGEST_VALUE = 80;

/** A line for each of the first few places in which two values differ. */
export function describeDifferences(cached: unknown, loaded: unknown): string[] {
  const lines = differences('value', cached, loaded);
  const more = lines.length - MOST_SHOWN;
  return more > 0 ? [...lines.slice(0, MOST_SHOWN), `and ${more} more`] : lines;
}

function differences(path: string, cached: unknown, loaded: unknown): string[] {
  if (isDeepStrictEqual(cached, loaded)) return [];
  const inner =
    hasFields(cached) && hasFields(loaded)
      ? Object.keys({ ...cached, ...loaded }).flatMap((field) =>
          differences(
            Array.isArray(cached) ? `${path}[${field}]` : `${path}.${field}`,
            cached[field],
            loaded[field],
          ),
        )
      : [];
  return inner.length > 0 ? inner : [`${path}: cached ${show(cached)}, now ${show(loaded)}`];
}

function hasFields(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !ArrayBuffer.isView(value);
}

function show(value: unknown): string {
  const text = inspect(value, { breakLength: Infinity, compact: true });
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}
