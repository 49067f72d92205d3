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
