import {
  assertOnlyList,
  type MethodDecoratorFor,
  parametersOf,
  wrapMethod,
} from '../decorating/index.js';
import { batchLimits, type BatchOptions } from './batch-options.js';
import type { BatchHandler } from './batch-runner.js';
import { Batchers } from './batchers.js';

/**
 * Merges concurrent calls of a method from a list to a `Map` into few calls with longer lists.
 * Equal items go once, and each caller gets only its own entries. A batch runs in no caller's async
 * context, unless the module has a `scope`. A call made inside a transaction runs alone, on it.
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
  return (prototype: object, property: string | symbol, descriptor: PropertyDescriptor) => {
    const { arity } = parametersOf(prototype, property, descriptor);
    const wrap = wrapMethod({
      decorator: 'Batched',
      runtime: Batchers,
      mustBeBelow: ['CachedRead'],
      bind(batchers, { name, invoke }) {
        const batcher = batchers.create(name, invoke as BatchHandler<Item, Value>, options);
        return (...args) => {
          assertOnlyList(name, args, arity);
          return batcher.submit(args[0] as Item[], undefined, batchers.tenant);
        };
      },
    });
    wrap(prototype, property, descriptor);
  };
}
