import type { Catalog } from '../dependencies/catalog.js';
import { Changes } from '../dependencies/changes.js';
import type { Dependency } from '../dependencies/dependency.js';
import type { TagSet } from '../dependencies/tag-set.js';
import type { Change, Json, Rows } from './change.js';
import { imageOf, refusingToGuess, withUnchanged } from './row-images.js';

interface Followed {
  readonly dependencies: readonly Dependency[];
  readonly catalog: Catalog;
}

/** A change that does not name its database may be ours. */
export function concernsDatabase(change: Change, name: string): boolean {
  const own = name.toLowerCase();
  if (change.database === undefined || change.database.toLowerCase() === own) return true;
  // A session in another database can write to this one by naming it.
  return change.type === 'statement' && change.sql.toLowerCase().includes(own);
}

/** Adds the tags that a change in the app's own database evicts. */
export function addTags(change: Change, followed: Followed, sets: readonly TagSet[]): void {
  if (change.type === 'nothing') return;
  if ('decode' in change) return addTagsOfRows(change, followed, sets);
  const { dependencies, catalog } = followed;
  const changes = new Changes(dependencies, catalog, sets);
  if (change.type === 'statement') return changes.statement(change.sql);
  const tables = change.table ? [change.table] : dependencies.map(({ table }) => table);
  for (const table of tables) changes.unknownRows(table);
}

function addTagsOfRows(change: Rows, followed: Followed, sets: readonly TagSet[]): void {
  const { catalog } = followed;
  const name = change.table;
  const table = catalog.table(name);
  const own = followed.dependencies.filter((one) => one.table.toLowerCase() === name.toLowerCase());
  const changesFor = (dependencies: Dependency[]) => new Changes(dependencies, catalog, sets);
  const byValues = changesFor(own.filter(({ on }) => on !== 'keys'));
  const byKeys = changesFor(
    own.flatMap((one) =>
      one.on === 'keys' ? { ...one, keysOf: refusingToGuess(one.keysOf, table) } : [],
    ),
  );
  const exactRows: Json[] = [];
  const convert = (row: Json) => {
    const { comparable, exact } = imageOf(row, table, change.decode);
    exactRows.push(exact);
    return comparable;
  };

  if (change.type === 'updated') {
    const updates = change.updates.map(({ before, after }) => ({
      before: convert(change.omitsUnchanged ? withUnchanged(before, after, table) : before),
      after: convert(after),
    }));
    byValues.updated(name, updates);
  } else {
    byValues[change.type](name, change.rows.map(convert));
  }
  // A key function treats every image alike, whatever happened to its row.
  byKeys.inserted(name, exactRows);
  // With no dependencies this adds only the cascades, including those that are ON UPDATE.
  if (change.type === 'deleted' && change.mayBeUpdate) changesFor([]).unknownRows(name);
}
