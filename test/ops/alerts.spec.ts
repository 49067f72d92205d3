import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { requireProgram } from '../../scripts/servers/programs.js';
import { ROOT } from '../support/index.js';

const namesIn = (file: string, pattern: RegExp) =>
  [...readFileSync(join(ROOT, file), 'utf8').matchAll(pattern)].map(([, name]) => name);

it.each([
  ['accepts the scrape configuration', 'check config --syntax-only deploy/prometheus.yml'],
  ['sees each alert fire on its fault, and not before', 'test rules deploy/alerts.test.yml'],
])('promtool %s', (_, command) => {
  const options = { cwd: ROOT, encoding: 'utf8' } as const;
  const { status, stderr } = spawnSync(requireProgram('promtool'), command.split(' '), options);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
});

it('has a test and a section of the manual for every alert', () => {
  const alerts = namesIn('deploy/alerts.yml', /- alert: (\w+)/g);
  expect(alerts).toContain('BreakwaterMysqlDown');
  expect(namesIn('deploy/alerts.test.yml', /alertname="(\w+)"/g)).toEqual(alerts);
  expect(namesIn('docs/operations.md', /^### (Breakwater\w+)$/gm)).toEqual(alerts);
});
