import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/index.js';

export const read = (file: string) => readFileSync(join(ROOT, file), 'utf8');

/** The manual's pages, by their paths from the repository's root. */
export const PAGES = ['.', 'docs', 'examples'].flatMap((folder) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name)),
);

export const withoutCodeBlocks = (text: string) => text.replace(/^```[^]*?^```/gm, '');

/** The text under a heading such as `## Shutdown`, up to the next heading of that level or above. */
export function sectionOf(page: string, heading: string): string {
  const [, rest] = read(page).split(`\n${heading}\n`);
  if (rest === undefined) throw new Error(`${page} has no heading "${heading}".`);
  return rest.split(new RegExp(`^#{1,${heading.indexOf(' ')}} `, 'm'))[0];
}
