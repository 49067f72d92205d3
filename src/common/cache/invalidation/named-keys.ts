import type { Eviction } from './eviction.js';

/** What a write evicts. It is also called with no result, to learn what the arguments alone name. */
export type EvictionOf<Result> = (result: Result | undefined) => Eviction;

export function namesAnything({ ids }: Eviction): boolean {
  return ids?.length !== 0;
}

/** What the write's arguments alone name: nothing, if the keys come from its result. */
export function namedByArguments(evictionOf: EvictionOf<never>): Eviction[] {
  try {
    return [{ ...evictionOf(undefined), reload: undefined }].filter(namesAnything);
  } catch {
    return [];
  }
}

/** The keys that the arguments named `before` the write, and no longer do since it changed them. */
export function noLongerNamed(before: Eviction[], evictionOf: EvictionOf<never>): Eviction[] {
  if (before.length === 0) return [];
  const still = new Set(namedByArguments(evictionOf)[0]?.ids);
  return before.map((one) => ({ ...one, ids: one.ids?.filter((id) => !still.has(id)) ?? [] }));
}
