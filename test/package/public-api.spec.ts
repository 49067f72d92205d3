import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { ROOT } from '../../scripts/root.js';

const read = (file: string) => readFileSync(`${ROOT}/${file}`, 'utf8');

let api: string;
beforeAll(() => {
  api = execFileSync(process.execPath, [`${ROOT}/test/package/public-api.js`], {
    encoding: 'utf8',
  });
});

it('exports what public-api.txt lists (to update it: node test/package/public-api.js --write)', () => {
  expect(api).toBe(read('test/package/public-api.txt'));
});

it('names every exported value in the manual, as code', () => {
  const pages = readdirSync(`${ROOT}/docs`).filter((name) => name.endsWith('.md'));
  const manual = ['README.md', ...pages.map((name) => `docs/${name}`)].map(read).join('\n');
  const code = manual.match(/```[^]*?```|`[^`\n]+`/g)!.join(' ');
  const named = new Set(code.match(/\w+/g));
  const values = [...api.matchAll(/^(?!type )\w+ (\w+)$/gm)].map(([, name]) => name);

  expect(values).toContain('serve');
  expect(values.filter((name) => !named.has(name))).toEqual([]);
});
