import type { CacheDefinition } from '../define-cache.js';
import { Tag } from '../tags/tags.js';
import type { Catalog, Column } from './catalog.js';
import { comparableForm } from './column-values.js';
import { listOf } from './dependency.js';

/** With more values of one column than this, an entry depends on the whole table instead. */
const MOST_VALUES = 1_000;

/** The tags that an entry has, besides those that all of its cache's entries have. */
export function tagsOfEntry(
  { dependencies, customTagsOf }: CacheDefinition,
  catalog: Catalog,
  keyId: string,
  key: unknown,
  found: unknown,
): Set<string> {
  const value = found ?? null;
  const tags = dependencies.flatMap((dependency) => {
    if (dependency.on === 'keys') return Tag.key(dependency.cache, keyId);
    if (dependency.on !== 'column') return [];
    const { table } = dependency;
    const column = catalog.column(table, dependency.column);
    const values = listOf(dependency.valuesOf(value, key));
    if (!column || values.length > MOST_VALUES) return Tag.change(table);
    return values.flatMap((one) => {
      const forms = formsOf(column, one);
      return forms.length > 0
        ? forms.map((form) => Tag.row(table, column.name, form))
        : Tag.change(table);
    });
  });
  return new Set([...tags, ...listOf(customTagsOf?.(value, key)).map((tag) => Tag.custom(tag))]);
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
