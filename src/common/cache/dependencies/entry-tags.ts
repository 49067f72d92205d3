import type { CacheDefinition } from '../define-cache.js';
import { foldId, Tag } from '../tags/tags.js';
import type { Catalog, Column } from './catalog.js';
import { comparableForm } from './column-values.js';
import { listOf } from './dependency.js';

/** With more values of one column than this, an entry depends on the whole table instead. */
const MOST_VALUES = 1_000;

/** The tags that an entry has, besides those that all of its cache's entries have. */
export function tagsOfEntry(
  { name, dependencies, customTagsOf }: CacheDefinition,
  catalog: Catalog,
  keyId: string,
  key: unknown,
  found: unknown,
): Set<string> {
  const value = found ?? null;
  const tags = new Set<string>();
  for (const dependency of dependencies) {
    if (dependency.on !== 'column') continue;
    const { table } = dependency;
    const column = catalog.column(table, dependency.column);
    const values = listOf(dependency.valuesOf(value, key));
    if (!column || values.length > MOST_VALUES) {
      tags.add(Tag.change(table));
      continue;
    }
    for (const one of values) {
      const forms = formsOf(column, one);
      if (forms.length === 0) tags.add(Tag.change(table));
      for (const form of forms) tags.add(Tag.row(table, column.name, form));
    }
  }
  // A changed row may name the key, or a write may spell it in another way.
  if (dependencies.some(({ on }) => on === 'keys') || foldId(keyId) !== keyId) {
    tags.add(Tag.key(name, keyId));
  }
  for (const tag of listOf(customTagsOf?.(value, key))) tags.add(Tag.custom(tag));
  return tags;
}

/** The value may be the entity's or the column's, which differ if the column has a transformer. */
function formsOf({ kind, toDatabase }: Column, value: unknown): string[] {
  const forms = [comparableForm(kind, value)];
  try {
    if (toDatabase) forms.push(comparableForm(kind, toDatabase(value)));
  } catch {
    // It is not the entity's, then.
  }
  return forms.filter((form) => form !== undefined);
}
