import type { CacheDefinition } from '../define-cache.js';
import type { Catalog } from './catalog.js';

/**
 * Refuses a wrong table or column. It would cause no error later: the binlog would just never evict
 * the cache.
 */
export function checkDependencies(definition: CacheDefinition, catalog: Catalog): void {
  const fault = (text: string) => new Error(`The cache "${definition.name}" ${text}`);
  for (const dependency of definition.dependencies) {
    const name = dependency.table;
    const table = catalog.table(name);
    if (catalog.data.views.has(name.toLowerCase())) {
      throw fault(
        `names the view "${name}", whose changes are not in the binlog. Name the tables that ` +
          'the view reads in dependsOn instead. The loader may go on reading the view.',
      );
    }
    if (!table) throw fault(`names the table "${name}", which does not exist. Correct its name.`);
    if (dependency.on === 'column' && !catalog.column(name, dependency.column)) {
      const names = table.columns.map((column) => column.name).join(', ');
      throw fault(`names the column "${dependency.column}", but "${name}" has only: ${names}.`);
    }
  }
  if (!definition.bloom) return;
  const column = catalog.column(definition.bloom.table, definition.bloom.column);
  if (column?.kind !== 'integer' || !column.isIndexed) {
    throw fault('has bloom on, which needs an integer column with an index. Turn table.bloom off.');
  }
}
