/**
 * Rejects with `onTimeout()` if `work` has not settled in time. If this process stalls, a timer can
 * fire before a reply that has long since arrived is read. So the time is split over two timers,
 * and the event loop reads its sockets once more before the rejection.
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

/** Resolves once `work` has settled or the time is up, whichever is first. It never rejects. */
export function waitAtMost(work: Promise<unknown>, milliseconds: number): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, milliseconds);
    const stop = () => resolve(clearTimeout(timer));
    work.then(stop, stop);
  });
}
