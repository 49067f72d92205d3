// These merge the calls made in one turn of the event loop, or in several if the process is busy. A
// `Batcher` would do that too, but it enables AsyncLocalStorage during each batch, which makes every
// `await` in the process slower.
import { Pacer } from './pacer.js';

/** Keeps each call of a handler short. A busier turn makes several calls, side by side. */
const MAX_BATCH_SIZE = 500;

type Handler<Item, Result> = (items: Item[]) => Promise<Result>;

interface Batch<Item, Result> {
  readonly items: Item[];
  readonly result: Promise<Result>;
}

/** Each caller brings a list, and all share the result of one call of `handle`. */
export function perTurn<Item, Result>(
  handle: Handler<Item, Result>,
): (items: readonly Item[]) => Promise<Result> {
  const openBatch = batchesOf(handle, Infinity);
  return (items) => {
    const batch = openBatch();
    for (const item of items) batch.items.push(item);
    return batch.result;
  };
}

/** Each caller brings one item, and gets its own result. `handle` returns those in order. */
export function batchPerTurn<Item, Result>(
  handle: Handler<Item, readonly Result[]>,
): (item: Item) => Promise<Result> {
  const openBatch = batchesOf(handle, MAX_BATCH_SIZE);
  return (item) => {
    const batch = openBatch();
    const index = batch.items.push(item) - 1;
    return batch.result.then((results) => results[index]!);
  };
}

/** Returns a function that gives a batch with room, which is handled when the pacer says. */
function batchesOf<Item, Result>(
  handle: Handler<Item, Result>,
  maxSize: number,
): () => Batch<Item, Result> {
  const pacer = new Pacer();
  let open: Batch<Item, Result> | undefined;
  return () => {
    if (open && open.items.length < maxSize) return open;
    const items: Item[] = [];
    const isFull = () => items.length >= MAX_BATCH_SIZE;
    const result = new Promise<void>((send) => pacer.schedule(send, isFull)).then(() => {
      if (open?.items === items) open = undefined;
      return handle(items);
    });
    return (open = { items, result });
  };
}
