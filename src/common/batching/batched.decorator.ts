import { type MethodDecoratorFor, wrapMethod } from '../decorating/index.js';
import { batchLimits, type BatchOptions } from './batch-options.js';
import type { BatchHandler } from './batcher.js';
import { Batchers } from './batchers.js';

/**
 * Merges concurrent calls of a method from a list to a `Map` into few calls with longer lists.
 * Equal items go once, and each caller gets only its own entries. A call made inside a
 * transaction runs alone, on that transaction.
 *
 * @example
 * @Batched({ maxSize: 200 })
 * async findMany(ids: number[]): Promise<Map<number, Article>> { … }
 */
export function Batched<Item = never, Value = never>(
  options: BatchOptions<Item, Value> = {},
): MethodDecoratorFor<
  (items: Item[]) => Promise<ReadonlyMap<unknown, unknown>>,
  'Make this method async, taking one array and returning a Map from item to value'
> {
  batchLimits(options);
  return wrapMethod({
    decorator: 'Batched',
    runtime: Batchers,
    mustBeBelow: ['CachedRead'],
    bind(batchers, { name, invoke }) {
      const batcher = batchers.create(name, invoke as BatchHandler<Item, Value>, options);
      return (items) => batcher.submit(items as Item[]);
    },
  });
}
