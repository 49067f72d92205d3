import { setImmediate as endOfTurn } from 'node:timers/promises';

/**
 * Merges the calls made in one turn of the event loop into one call of `handle`, whose result they
 * share. A `Batcher` would do that too, but it enables AsyncLocalStorage during each batch, which
 * makes every `await` in the process slower.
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
