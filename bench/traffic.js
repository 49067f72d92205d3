import { Random } from '../scripts/drill/random.js';

/** Seeded reads in which the key of rank r has a share proportional to 1 / r ** skew. */
export function skewedKeys({ keys, reads, skew }) {
  const cumulative = new Float64Array(keys);
  let total = 0;
  for (let rank = 0; rank < keys; rank++) cumulative[rank] = total += (rank + 1) ** -skew;
  const random = new Random(1);
  return Uint32Array.from({ length: reads }, () => {
    const drawn = random.fraction() * total;
    let [low, high] = [0, keys - 1];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (cumulative[middle] < drawn) low = middle + 1;
      else high = middle;
    }
    return low;
  });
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
