import { type MethodDecoratorFor, wrapMethod } from '../decorating/index.js';
import { toMilliseconds } from '../lifecycle/index.js';
import { DisplayMemory, type KeepOptions } from './display-memory.js';

/**
 * Keeps each id's figure in this process for a moment, and passes only the other ids to the method.
 * A figure is a number or a constant word, since callers share it and its size is not measured.
 * Fallbacks are not kept. Inside a transaction it does nothing.
 *
 * @example
 * @KeptFigures({ keepFor: '500ms', dependsOn: [articles] })
 * @Batched()
 * async likesOf(ids: number[]): Promise<Map<number, number>> { … }
 */
export function KeptFigures({
  keepFor,
  dependsOn = [],
}: KeepOptions): MethodDecoratorFor<
  (ids: number[]) => Promise<ReadonlyMap<number, number | string>>,
  'Make this method async, taking a list of ids and returning a Map from id to figure'
> {
  const keepForMs = toMilliseconds(keepFor, 'keepFor of @KeptFigures');
  return wrapMethod({
    decorator: 'KeptFigures',
    runtime: DisplayMemory,
    bind: (memory, { invoke }) => memory.readerOf(invoke, keepForMs, dependsOn),
  });
}
