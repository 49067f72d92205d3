import { isDeepStrictEqual } from 'node:util';
import type { RowUpdate } from '../../database/index.js';
import { foldCoversText, keyId } from '../../encoding/index.js';
import { groupBy } from '../../lists/index.js';
import { Tag } from '../tags/tags.js';
import type { Cascade, Catalog } from './catalog.js';
import { comparableForm } from './column-values.js';
import { commonTagOf, type Dependency, listOf, type TableRow } from './dependency.js';
import type { TagSet } from './tag-set.js';

/** Works out which tags the changes of a database evict, and adds them to some sets. */
export class Changes {
  private readonly byTable: Map<string, Dependency[]>;

  constructor(
    dependencies: readonly Dependency[],
    private readonly catalog: Catalog,
    private readonly sets: readonly TagSet[],
  ) {
    const distinct = new Map(dependencies.map((one) => [commonTagOf(one), one]));
    this.byTable = groupBy(distinct.values(), ({ table }) => table.toLowerCase());
  }

  inserted(table: string, rows: readonly TableRow[]): void {
    const dependencies = this.byTable.get(table.toLowerCase());
    if (!dependencies) return;
    this.add(Tag.change(table));
    for (const dependency of dependencies) {
      const tags = this.tagsOf(dependency, rows);
      for (const set of this.sets) set.add(commonTagOf(dependency), tags);
    }
  }

  /** A row evicts the tags of both its images, so that an entry that it leaves is evicted too. */
  updated(table: string, updates: readonly RowUpdate[]): void {
    const hasChanged = (column: string) =>
      updates.some(
        ({ before, after }) =>
          !(column in before) || !isDeepStrictEqual(before[column], after[column]),
      );
    this.inserted(
      table,
      updates.flatMap(({ before, after }) => [before, after]),
    );
    this.cascade(table, ({ onUpdate, column }) => onUpdate && hasChanged(column));
  }

  deleted(table: string, rows: readonly TableRow[]): void {
    this.inserted(table, rows);
    const dependencies = this.byTable.get(table.toLowerCase());
    if (dependencies?.some(({ on }) => on === 'deletion')) this.add(Tag.deletion(table));
    this.cascade(table, ({ onDelete }) => onDelete);
  }

  /** For changes whose rows are not known, or lack some of their columns. */
  unknownRows(table: string): void {
    if (this.byTable.has(table.toLowerCase())) this.add(Tag.table(table));
    this.cascade(table, () => true);
  }

  /** A statement (TRUNCATE, ALTER, RENAME) comes with no rows, so whole tables are evicted. */
  statement(sql: string): void {
    for (const table of this.catalog.tablesWrittenBy(sql)) this.add(Tag.table(table));
  }

  private cascade(table: string, isTriggered: (cascade: Cascade) => boolean): void {
    for (const cascade of this.catalog.data.cascades) {
      const isParent = cascade.table.toLowerCase() === table.toLowerCase();
      if (isParent && isTriggered(cascade)) this.add(Tag.table(cascade.into));
    }
  }

  private add(tag: string): void {
    for (const set of this.sets) set.add(tag, undefined);
  }

  /** `undefined` if the rows do not show which entries they affect. */
  private tagsOf(dependency: Dependency, rows: readonly TableRow[]): string[] | undefined {
    if (dependency.on === 'column') return this.tagsOfColumn(dependency, rows);
    if (dependency.on !== 'keys') return [];
    try {
      const keys = rows.flatMap((row) => listOf(dependency.keysOf(row)));
      return keys.map((key) => Tag.key(dependency.cache, keyId(key)));
    } catch {
      return undefined;
    }
  }

  private tagsOfColumn(
    { table, column: name }: { table: string; column: string },
    rows: readonly TableRow[],
  ): string[] | undefined {
    const column = this.catalog.column(table, name);
    // Entries that depend on such a column carry the table's `change` tag instead.
    if (column?.kind === 'other') return [];
    if (!column) return undefined;
    const values = rows.map((row) => row[column.name]).filter((value) => value !== null);
    const { collation } = column;
    // Some collations hold all emoji equal, so no one tag stands for such a value.
    const texts = values.filter((value) => typeof value === 'string');
    if (collation && texts.some((text) => !foldCoversText(collation, text))) return undefined;
    const forms = values.map((value) => comparableForm(column.kind, value));
    if (forms.includes(undefined)) return undefined;
    return forms.map((form) => Tag.row(table, column.name, form!));
  }
}
