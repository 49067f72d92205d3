/** @typedef {Record<string, string>[]} Table */

/** The first column on the left, and the rest on the right. */
function markdownTable(rows) {
  const titles = Object.keys(rows[0]);
  const rule = titles.map((_, column) => (column === 0 ? '---' : '--:'));
  const cells = rows.map((row) => titles.map((title) => row[title]));
  return [titles, rule, ...cells].map((line) => `| ${line.join(' | ')} |`).join('\n');
}

/** @param {{ tables: Table[], caption?: string }} result */
export function toMarkdown({ tables, caption }) {
  const filled = tables.filter((rows) => rows.length > 0);
  return [...filled.map(markdownTable), caption].filter(Boolean).join('\n\n');
}

/** Replaces what stands between `<!-- bench:name -->` and the next `<!-- /bench -->`. */
export function replaceSection(page, name, content) {
  const opening = `<!-- bench:${name} -->`;
  const start = page.indexOf(opening);
  const end = page.indexOf('<!-- /bench -->', start);
  if (start < 0 || end < 0) throw new Error(`The page has no section marked ${opening}.`);
  return `${page.slice(0, start)}${opening}\n\n${content}\n\n${page.slice(end)}`;
}
