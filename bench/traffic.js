import { Random } from '../scripts/drill/random.js';

/** Turns a fraction into a rank from 0. The share of rank r is proportional to 1 / (r + 1) ** skew. */
export function zipf(keys, skew = 1) {
  const cumulative = new Float64Array(keys);
  let total = 0;
  for (let rank = 0; rank < keys; rank++) cumulative[rank] = total += (rank + 1) ** -skew;
  return (fraction) => {
    const drawn = fraction * total;
    let [low, high] = [0, keys - 1];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (cumulative[middle] < drawn) low = middle + 1;
      else high = middle;
    }
    return low;
  };
}

/** Seeded reads, whose keys are ranks drawn by {@link zipf}. */
export function skewedKeys({ keys, reads, skew }) {
  const [rankOf, random] = [zipf(keys, skew), new Random(1)];
  return Uint32Array.from({ length: reads }, () => rankOf(random.fraction()));
}

/** After `every` so many reads come `length` keys that nobody asks for again. */
export function* withScans(keys, { every, length } = { every: Infinity, length: 0 }) {
  for (const [index, key] of keys.entries()) {
    yield { key: String(key), isScan: false };
    if ((index + 1) % every !== 0) continue;
    for (let step = 0; step < length; step++) yield { key: `${index}/${step}`, isScan: true };
  }
}

/** Among the shoppers' reads: a scan's own always miss, in any store. */
export function hitRatio(store, traffic) {
  let [reads, hits] = [0, 0];
  for (const { key, isScan } of traffic) {
    if (!isScan) reads++;
    if (store.get(key)) hits++;
    else store.set(key, true);
  }
  return hits / reads;
}
