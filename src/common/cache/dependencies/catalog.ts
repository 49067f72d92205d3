import { UNKNOWN_WRITES } from '../../database/index.js';
import type { ColumnKind } from './column-values.js';
import type { Dependency } from './dependency.js';
import { tablesReadBy } from './tables-read.js';

export interface Column {
  readonly name: string;
  readonly kind: ColumnKind;
  readonly collation: string | null;
  readonly isIndexed: boolean;
  /** The transformer of the entity that maps the column, if it has one. */
  readonly toDatabase?: (value: unknown) => unknown;
}

export interface Table {
  /** As the server spells it. */
  readonly name: string;
  readonly columns: readonly Column[];
  /** MariaDB keeps a hidden column for a long unique key, so the binlog's rows cannot be decoded. */
  readonly hasHiddenColumn: boolean;
  /** False for an engine such as MyISAM, whose writes are visible at once and are never undone. */
  readonly isTransactional: boolean;
}

/** A column whose changes a foreign key carries into a followed table, with no row in the binlog. */
export interface Cascade {
  /** The followed table. */
  readonly into: string;
  readonly table: string;
  readonly column: string;
  readonly onDelete: boolean;
  readonly onUpdate: boolean;
}

/** Names that are keys or members here are in lower case. */
export interface CatalogData {
  readonly database: string;
  /** The followed tables that exist. */
  readonly tables: ReadonlyMap<string, Table>;
  /** Each view's SELECT, which is empty if the account may not see it. */
  readonly views: ReadonlyMap<string, string>;
  readonly cascades: readonly Cascade[];
  readonly withTriggers: ReadonlySet<string>;
}

const WORD = /[\p{L}\p{N}_$]+/gu;
/** These run statements whose text is not here. */
const HIDES_ITS_WRITES = /^\s*(call|execute|xa\s+commit)\b/;
const RECENT_STATEMENTS = 16;

/** What the schema says about the followed tables, as it was at one moment. */
export class Catalog {
  static readonly EMPTY = new Catalog({
    database: '',
    tables: new Map(),
    views: new Map(),
    cascades: [],
    withTriggers: new Set(),
  });

  /** Each name that a statement can write a followed table through, as its words. */
  private readonly targets: { words: string[]; reaches: string[] }[];
  /** Every load that joined a batch asks about the batch's statements, which are slow to parse. */
  private readonly recentReads = new Map<string, string[]>();

  constructor(readonly data: CatalogData) {
    const { tables, views, cascades, withTriggers } = data;
    const parents = cascades.map(({ table }) => table.toLowerCase());
    this.targets = [...new Set([...tables.keys(), ...parents, ...withTriggers, ...views.keys()])]
      .map((name) => ({ words: name.match(WORD) ?? [], reaches: this.reachedFrom(name) }))
      .filter(({ reaches }) => reaches.length > 0);
  }

  table(name: string): Table | undefined {
    return this.data.tables.get(name.toLowerCase());
  }

  column(table: string, name: string): Column | undefined {
    return this.table(table)?.columns.find((one) => one.name.toLowerCase() === name.toLowerCase());
  }

  /** The parts that decide which tags these dependencies give an entry, as text to compare. */
  outlineFor(dependencies: readonly Dependency[], withViews: boolean): string {
    const columns = dependencies
      .map((one) => (one.on === 'column' ? this.column(one.table, one.column) : undefined))
      .map((column) => [column?.name, column?.kind, column?.collation]);
    return JSON.stringify([columns, withViews ? [...this.data.views].sort() : []]);
  }

  /** The same, with the parts that decide which tags a change evicts. */
  fullOutlineFor(dependencies: readonly Dependency[]): string {
    const { cascades, withTriggers, tables } = this.data;
    const engines = [...tables].map(([name, { isTransactional }]) => [name, isTransactional]);
    const rest = [...cascades, ...withTriggers, ...engines].map((one) => JSON.stringify(one));
    return this.outlineFor(dependencies, true) + rest.sort().join();
  }

  /** In lower case. A view counts as the tables that it reads. */
  tablesReadBy(statements: Iterable<string>): string[] {
    const names = [...statements].flatMap((sql) => this.namesReadBy(sql));
    return [...new Set(names.flatMap((one) => this.baseOf(one)))];
  }

  /** The followed tables that a statement may change. It errs towards too many. */
  tablesWrittenBy(sql: string): string[] {
    const text = sql.toLowerCase();
    if (sql === UNKNOWN_WRITES || HIDES_ITS_WRITES.test(text)) return [...this.data.tables.keys()];
    const named = new Set(text.match(WORD));
    return this.targets.flatMap(({ words, reaches }) =>
      words.every((word) => named.has(word)) ? reaches : [],
    );
  }

  private namesReadBy(sql: string): string[] {
    let names = this.recentReads.get(sql);
    if (!names) {
      if (this.recentReads.size === RECENT_STATEMENTS) this.recentReads.clear();
      this.recentReads.set(sql, (names = tablesReadBy(sql)));
    }
    return names;
  }

  private baseOf(name: string): string[] {
    const prefix = `${this.data.database.toLowerCase()}.`;
    const own = name.startsWith(prefix) ? name.slice(prefix.length) : name;
    const select = this.data.views.get(own);
    return select ? this.tablesReadBy([select]) : [own];
  }

  private reachedFrom(name: string): string[] {
    const { tables, views, cascades, withTriggers } = this.data;
    return this.baseOf(name).flatMap((base) => {
      if (withTriggers.has(base) || views.has(base)) return [...tables.keys()];
      const children = cascades.filter(({ table }) => table.toLowerCase() === base);
      return [...(tables.has(base) ? [base] : []), ...children.map(({ into }) => into)];
    });
  }
}
