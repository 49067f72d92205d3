/** Comments, strings, quoted names, words, and single characters. */
const TOKENS =
  /\/\*[^]*?\*\/|(?:--\s|#).*|'(?:[^'\\]|\\[^])*'|"(?:[^"\\]|\\[^])*"|`[^`]*`|[\p{L}\p{N}_$@]+|\S/gu;
const COMMENT = /^(\/\*|--|#)/;
const NAME = /^[\p{L}\p{N}_$`"]/u;
const JOINS = new Set(['join', 'straight_join']);
const ENDS_FROM = new Set(
  'where group having window order limit union except intersect into update share lock'.split(' '),
);
const NO_TABLE = new Set(['dual', 'lateral', 'json_table', 'select', 'with', 'values', 'table']);

/** In place of a table's name, for a statement that runs others whose text is not here. */
export const PROCEDURE = '(procedure)';

/** What is known about one level of parentheses. */
interface Level {
  isQuery: boolean;
  inFrom: boolean;
  /** The name that a WITH gives to the next parentheses. */
  defines?: string;
}

/**
 * The names that a statement reads rows from, in lower case, as `table` or `database.table`. It
 * cannot see what a stored function reads.
 */
export function tablesReadBy(sql: string): string[] {
  const tokens = (sql.toLowerCase().match(TOKENS) ?? []).filter((token) => !COMMENT.test(token));
  if (tokens[0] === 'call' || tokens[0] === 'execute') return [PROCEDURE];
  const unquoted = (index: number) => tokens[index]!.replace(/^[`"]|[`"]$/g, '');
  const tables = new Set<string>();
  const subqueries = new Set<string>();
  const levels: Level[] = [{ isQuery: false, inFrom: false }];
  let expectsTable = false;

  tokens.forEach((token, index) => {
    const level = levels.at(-1)!;
    const wasExpected = expectsTable;
    expectsTable = false;
    // After a dot, even a keyword is a column's name.
    if (tokens[index - 1] === '.') return;
    if (token === '(') {
      levels.push({ isQuery: wasExpected, inFrom: wasExpected });
      expectsTable = wasExpected;
    } else if (token === ')') {
      if (levels.length > 1) levels.pop();
      const { defines } = levels.at(-1)!;
      if (defines) subqueries.add(defines);
    } else if (token === 'select' || token === 'with') {
      Object.assign(level, { isQuery: true, inFrom: false });
    } else if (token === 'from') {
      // Without a SELECT before it, this is the FROM of a function such as EXTRACT.
      level.inFrom = expectsTable = level.isQuery;
    } else if (token === 'table') {
      expectsTable = true;
    } else if (token === 'as' && tokens[index + 1] === '(' && !level.inFrom) {
      const name = unquoted(nameOfSubquery(tokens, index));
      // Inside its own definition, the name is still the table's, unless the query is recursive.
      if (tokens.includes('recursive')) subqueries.add(name);
      else level.defines = name;
    } else if (wasExpected && NAME.test(token) && !NO_TABLE.has(token)) {
      const isQualified = tokens[index + 1] === '.' && index + 2 < tokens.length;
      const name = isQualified ? `${unquoted(index)}.${unquoted(index + 2)}` : unquoted(index);
      if (!subqueries.has(name)) tables.add(name);
    } else if (isIndexHint(tokens, index)) {
      return;
    } else if (ENDS_FROM.has(token)) {
      level.inFrom = false;
    } else {
      expectsTable = level.inFrom && (token === ',' || JOINS.has(token));
    }
  });
  return [...tables];
}

/** In `WITH name (columns) AS (…)`, the index of the name. The columns are optional. */
function nameOfSubquery(tokens: readonly string[], indexOfAs: number): number {
  const before = indexOfAs - 1;
  return Math.max(0, tokens[before] === ')' ? tokens.lastIndexOf('(', before) - 1 : before);
}

/** The keywords of `USE INDEX FOR JOIN` and `… FOR ORDER BY` neither begin a join nor end FROM. */
function isIndexHint(tokens: readonly string[], index: number): boolean {
  return tokens[index - 1] === 'for' && ['index', 'key'].includes(tokens[index - 2] ?? '');
}
