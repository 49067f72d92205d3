import { mkdir, readFile, writeFile } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { format, resolveConfig } from 'prettier';
import { ROOT } from '../../scripts/harness/index.js';
import { drawChart } from './chart.js';
import { replaceSection, toMarkdown } from './page.js';

const PAGE = 'docs/performance.md';
const RESULTS = 'bench/results';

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

/**
 * Writes all of one scenario's result to `bench/results`. The docs get its figures without the
 * targets. Gives the files' paths.
 */
export async function saveResult(name, result, { intoDocs, root = ROOT }) {
  const { targets, tables, caption, chart, excerpts = [] } = result;
  const written = new Set();
  async function write(file, text) {
    const target = path.join(root, file);
    await mkdir(path.dirname(target), { recursive: true });
    await writeFile(target, file.endsWith('.md') ? await formatMarkdown(text) : text);
    written.add(file);
  }

  const everything = [targets ?? [], ...tables, ...excerpts.flatMap((one) => one.tables)];
  await write(`${RESULTS}/${name}.md`, toMarkdown({ tables: everything, caption }));
  if (chart) await write(`${intoDocs ? 'docs' : RESULTS}/performance.svg`, drawChart(chart));
  for (const section of intoDocs ? [{ page: PAGE, name, tables, caption }, ...excerpts] : []) {
    const page = await readFile(path.join(root, section.page), 'utf8');
    await write(section.page, replaceSection(page, section.name, toMarkdown(section)));
  }
  return [...written];
}

/** With the project's settings, since a page's code samples are formatted too. */
async function formatMarkdown(text) {
  return format(text, { ...(await resolveConfig(path.join(ROOT, PAGE))), parser: 'markdown' });
}
