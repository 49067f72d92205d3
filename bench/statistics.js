/** Growth up to this share is the garbage collector's sawtooth, not a trend. */
const FLAT_TOLERANCE = 0.1;

const ascending = (values) => Float64Array.from(values).sort();

/** By nearest rank, so it is always a value that was measured. */
export function percentile(values, percent) {
  return ascending(values)[Math.max(0, Math.ceil((percent * values.length) / 100) - 1)];
}

export function median(values) {
  const sorted = ascending(values);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/**
 * The median of each figure over several runs. Failures add up, so that none is hidden.
 * @template {Record<string, number>} Run
 * @param {Run[]} runs
 * @returns {Run & { slowest: number, fastest: number }}
 */
export function summarise(runs) {
  const all = (name) => runs.map((run) => run[name]);
  return {
    ...Object.fromEntries(Object.keys(runs[0]).map((name) => [name, median(all(name))])),
    failed: all('failed').reduce((sum, count) => sum + count, 0),
    slowest: Math.min(...all('rate')),
    fastest: Math.max(...all('rate')),
  };
}

/** Compares the peak of the last third with that of the middle one. The first is for settling. */
export function growth(samples) {
  const third = Math.max(1, Math.floor(samples.length / 3));
  const before = Math.max(...samples.slice(-2 * third, -third));
  const after = Math.max(...samples.slice(-third));
  return change(before, after);
}

export function change(before, after) {
  return { before, after, isFlat: after <= before * (1 + FLAT_TOLERANCE) };
}
