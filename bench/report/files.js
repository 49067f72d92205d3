import { mkdir, readFile, writeFile } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { format } from 'prettier';
import { ROOT } from '../../scripts/harness/index.js';
import { drawChart } from './chart.js';
import { replaceSection, toMarkdown } from './page.js';

const PAGE = path.join(ROOT, 'docs/performance.md');
const RESULTS = path.join(ROOT, 'bench/results');

export async function describeMachine({ mysql, redis }) {
  const [{ version }] = await mysql.query('SELECT VERSION() AS version');
  return [
    `${os.availableParallelism()} cores of ${os.cpus()[0].model}`,
    `${Math.round(os.totalmem() / 2 ** 30)} GiB`,
    os.type(),
    `Node ${process.versions.node}`,
    `${mysql.isMariadb ? 'MariaDB' : 'MySQL'} ${version.split('-')[0]}`,
    `Redis ${/redis_version:(\S+)/.exec(await redis.call('INFO', 'server'))[1]}`,
  ].join(', ');
}

/** Writes one scenario's tables, and its chart if it has one. Gives the files' paths. */
export async function saveResult(name, result, { intoDocs }) {
  const markdown = toMarkdown(result);
  const [file, text] = intoDocs
    ? [PAGE, replaceSection(await readFile(PAGE, 'utf8'), name, markdown)]
    : [path.join(RESULTS, `${name}.md`), markdown];
  const folder = path.dirname(file);
  const files = { [file]: await format(text, { parser: 'markdown' }) };
  if (result.chart) files[path.join(folder, 'performance.svg')] = drawChart(result.chart);

  await mkdir(folder, { recursive: true });
  for (const [target, content] of Object.entries(files)) await writeFile(target, content);
  return Object.keys(files).map((target) => path.relative(ROOT, target));
}
