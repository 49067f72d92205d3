import type { Eviction } from './eviction.js';

/** What a write evicts. It is also asked with no result, for what the arguments alone name. */
export type EvictionOf<Result> = (result: Result | undefined) => Eviction;

export function namesAnything({ ids }: Eviction): boolean {
  return ids?.length !== 0;
}

/** What the arguments alone name: nothing, if the keys come from the result. */
export function nameable(evictionOf: EvictionOf<never>): Eviction[] {
  try {
    return [{ ...evictionOf(undefined), reload: undefined }].filter(namesAnything);
  } catch {
    return [];
  }
}

/** The keys that the arguments named `before`, and no longer do because they have been changed. */
export function noLongerNamed(before: Eviction[], evictionOf: EvictionOf<never>): Eviction[] {
  if (before.length === 0) return [];
  const still = new Set(nameable(evictionOf)[0]?.ids);
  return before.map((one) => ({ ...one, ids: one.ids?.filter((id) => !still.has(id)) ?? [] }));
}
