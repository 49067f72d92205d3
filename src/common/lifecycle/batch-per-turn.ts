import { setImmediate as endOfTurn } from 'node:timers/promises';

/** Keeps each call of `handle` short. A busier turn makes several calls, side by side. */
const MAX_BATCH_SIZE = 500;

interface Batch<Item, Result> {
  readonly items: Item[];
  readonly results: Promise<readonly Result[]>;
}

/**
 * Merges the calls made in one turn of the event loop into one call of `handle`, which returns a
 * result for each item, in order. A `Batcher` would do that too, but it enables AsyncLocalStorage
 * during each batch, which makes every `await` in the process slower.
 */
export function batchPerTurn<Item, Result>(
  handle: (items: Item[]) => Promise<readonly Result[]>,
): (item: Item) => Promise<Result> {
  let open: Batch<Item, Result> | undefined;

  function begin(): Batch<Item, Result> {
    const items: Item[] = [];
    const results = endOfTurn().then(() => {
      if (open?.items === items) open = undefined;
      return handle(items);
    });
    return { items, results };
  }

  return (item) => {
    if (!open || open.items.length === MAX_BATCH_SIZE) open = begin();
    const index = open.items.push(item) - 1;
    return open.results.then((results) => results[index]!);
  };
}
