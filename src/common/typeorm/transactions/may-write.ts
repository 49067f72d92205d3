const FIRST_WORD = /^(?:[\s(]|\/\*(?:[^*]|\*(?!\/))*\*\/|(?:--|#).*\n)*(\w+)/;
const CHANGES_NO_ROW = new Set(
  `select show explain describe desc table values do set use pragma
   start begin commit rollback savepoint release`.split(/\s+/),
);
const WRITE_AFTER_WITH = /(?<!\bfor\s+)\b(?:insert|update|delete|merge)\b(?!\s*\()/i;

/** A later statement of several, or MariaDB's `SET STATEMENT … FOR`. */
const INNER_WRITE =
  /(?:;|^\s*set\s+statement\b.*?\bfor)\s*(?:insert|update|delete|replace|call)\b/is;

/** True unless the statement is of a kind that is known to change no row. */
export function mayWrite(sql: string): boolean {
  if (INNER_WRITE.test(sql)) return true;
  const word = FIRST_WORD.exec(sql)?.[1]?.toLowerCase() ?? '';
  return word === 'with' ? WRITE_AFTER_WITH.test(sql) : !CHANGES_NO_ROW.has(word);
}
