import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/index.js';
import { PAGES, read, withoutCodeBlocks } from './manual.js';

/** As GitHub makes them: punctuation is dropped, and a repeated heading gets a number. */
function anchorsOf(page: string): string[] {
  const slugs = [...withoutCodeBlocks(read(page)).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const repeats = slugs.slice(0, index).filter((earlier) => earlier === slug).length;
    return repeats > 0 ? `${slug}-${repeats}` : slug;
  });
}

function relativeLinksOf(page: string): string[] {
  const links = withoutCodeBlocks(read(page)).matchAll(/\]\((?!\w+:)([^)\s]+)\)/g);
  return [...links].map(([, link]) => link);
}

function resolves(link: string, page: string): boolean {
  const [file, anchor] = link.split('#');
  const target = file ? join(page, '..', file) : page;
  return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor));
}

it.each(PAGES)('%s links only to files and headings that exist', (page) => {
  expect(relativeLinksOf(page).filter((link) => !resolves(link, page))).toEqual([]);
});

it('lists every page of docs/ in the README', () => {
  const pages = PAGES.filter((page) => page.startsWith('docs/'));
  expect(pages).toContain('docs/internals.md');
  expect(relativeLinksOf('README.md')).toEqual(expect.arrayContaining(pages));
});
