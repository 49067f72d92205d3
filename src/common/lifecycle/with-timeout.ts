/**
 * Rejects with `onTimeout()` if `work` has not settled in time. The time is counted in two halves,
 * and replies are read once more before giving up, so that a stall of this process is not blamed
 * on a server that answered at once.
 */
export function withTimeout<T>(
  work: Promise<T>,
  milliseconds: number,
  onTimeout: () => Error,
): Promise<T> {
  return new Promise((resolve, reject) => {
    let settled = false;
    const giveUp = () => {
      if (!settled) reject(onTimeout());
    };
    let timer = setTimeout(() => {
      timer = setTimeout(() => setImmediate(giveUp), milliseconds / 2);
    }, milliseconds / 2);
    const stop = () => {
      settled = true;
      clearTimeout(timer);
    };
    work.then(stop, stop);
    work.then(resolve, reject);
  });
}
