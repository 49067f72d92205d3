import type { DatabaseAdapter } from '../../database/index.js';
import type { FollowedCache } from '../followed-tables.js';

/** A column whose changes a foreign key carries into a cache's table, with no row in the binlog. */
export interface Cascade {
  readonly cache: string;
  readonly table: string;
  readonly column: string;
  readonly onDelete: boolean;
  readonly onUpdate: boolean;
}

interface ForeignKey {
  child: string;
  parent: string;
  parent_column: string;
  on_delete: string;
  on_update: string;
}

const changesChild = (rule: string) => rule === 'CASCADE' || rule === 'SET NULL';

/** The cascades that reach each followed table, through any number of others. */
export async function findCascades(
  database: DatabaseAdapter,
  followed: readonly FollowedCache[],
): Promise<Cascade[]> {
  const keys = await database.background(() =>
    database.query<ForeignKey>(
      `SELECT rules.table_name AS child, rules.referenced_table_name AS parent,
              referenced_column_name AS parent_column,
              delete_rule AS on_delete, update_rule AS on_update
       FROM information_schema.referential_constraints AS rules
       JOIN information_schema.key_column_usage AS parts USING (constraint_name, table_name)
       WHERE rules.constraint_schema = DATABASE() AND parts.table_schema = DATABASE()
         AND referenced_column_name IS NOT NULL`,
    ),
  );
  const cascades: Cascade[] = [];
  for (const { cache, table } of followed) {
    // Iterating over a Set also visits the tables that are added along the way.
    const reached = new Set([table.name.toLowerCase()]);
    for (const name of reached) {
      for (const { child, parent, parent_column: column, on_delete, on_update } of keys) {
        const [onDelete, onUpdate] = [changesChild(on_delete), changesChild(on_update)];
        if (child.toLowerCase() !== name || !(onDelete || onUpdate)) continue;
        cascades.push({ cache, table: parent, column, onDelete, onUpdate });
        reached.add(parent.toLowerCase());
      }
    }
  }
  return cascades;
}
