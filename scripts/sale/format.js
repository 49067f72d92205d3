import { styleText } from 'node:util';

export const figure = (number) => number.toLocaleString('en-US');

export const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;

/** Plain where the output is not a terminal. */
export const styled = (style, text) => (process.stdout.isTTY ? styleText(style, text) : text);

/**
 * Lines up rows under their keys: the first column on the left, and the rest on the right.
 * @param {Record<string, string | number>[]} rows
 */
export function table(rows) {
  const titles = Object.keys(rows[0]);
  const text = (value) => (typeof value === 'number' ? figure(value) : value);
  const cells = [titles, ...rows.map((row) => titles.map((title) => text(row[title])))];
  const widths = titles.map((_, column) => Math.max(...cells.map((row) => row[column].length)));
  const [head, ...body] = cells.map((row) =>
    row.map((cell, column) => cell[column ? 'padStart' : 'padEnd'](widths[column])).join('  '),
  );
  return [styled('bold', head), ...body].join('\n');
}

const SHOWN_PER_KIND = 5;

/** @param {import('./audit.js').Mismatch[]} mismatches */
export function listMismatches(mismatches) {
  const lines = [...new Set(mismatches.map(({ kind }) => kind))].flatMap((kind) => {
    const all = mismatches.filter((mismatch) => mismatch.kind === kind);
    const more = all.length - SHOWN_PER_KIND;
    return [
      ...all.slice(0, SHOWN_PER_KIND).map(({ detail }) => `  ${kind}: ${detail}`),
      ...(more > 0 ? [`  ${kind}: and ${figure(more)} more`] : []),
    ];
  });
  return styled('red', lines.join('\n'));
}
