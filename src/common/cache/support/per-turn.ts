import { setImmediate as endOfTurn } from 'node:timers/promises';

/**
 * Merges the calls of one turn of the event loop, which then share a result. A `Batcher` would
 * open a scope for each round trip, and so make every `await` in the process dearer.
 */
export function perTurn<Item, Result>(
  handle: (items: Item[]) => Promise<Result>,
): (items: readonly Item[]) => Promise<Result> {
  let lists: (readonly Item[])[] = [];
  let result: Promise<Result> | undefined;
  const flush = () => {
    const items = lists.flat();
    lists = [];
    result = undefined;
    return handle(items);
  };
  return (items) => {
    lists.push(items);
    return (result ??= endOfTurn().then(flush));
  };
}
