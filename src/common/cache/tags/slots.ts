// When each tag was last evicted is kept in a table of fixed size, so that memory does not grow with
// the number of tags. A tag has two slots, and an eviction writes its log position to both. Other
// tags share those slots, so the older of the two positions is the best answer, and is never too old.
import { hashText } from '../support/hash.js';

const SECOND_SEED = 0x9e3779b9;

/** Two of the numbers from 1 to `size`. */
export function slotsOf(tag: string, size: number): [number, number] {
  return [1 + (hashText(tag) % size), 1 + (hashText(tag, SECOND_SEED) % size)];
}
