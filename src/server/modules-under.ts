import type { ModuleMetadata, Type } from '@nestjs/common';
import { MODULE_METADATA } from '@nestjs/common/constants.js';

type Imports = NonNullable<ModuleMetadata['imports']>;

/** These modules and all that they import, found without constructing any. */
export async function modulesUnder(roots: Imports): Promise<Type[]> {
  const modules: Type[] = [];
  // Iterating over a Set also visits the entries that are added during the loop, each once.
  const pending = new Set(roots);
  for (const given of pending) {
    const entry = await given;
    let next: Imports;
    if (typeof entry === 'function') {
      modules.push(entry);
      next = (Reflect.getMetadata(MODULE_METADATA.IMPORTS, entry) ?? []) as Imports;
    } else if ('module' in entry) {
      next = [entry.module, ...(entry.imports ?? [])];
    } else {
      next = [(entry.forwardRef as () => Type)()];
    }
    for (const one of next) pending.add(one);
  }
  return modules;
}
