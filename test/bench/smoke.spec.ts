import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { cp, readFile } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { seedSale } from '../../bench/checkout-workloads.js';
import { BASELINE, BREAKWATER, FASTIFY, Rig, SOCKET } from '../../bench/rig.js';
import { checkout } from '../../bench/scenarios/checkout.js';
import { headline, HEADLINE_PARTS } from '../../bench/scenarios/headline.js';
import { line } from '../../bench/scenarios/line.js';
import { tags } from '../../bench/scenarios/tags.js';
import { unbuffered } from '../../bench/scenarios/unbuffered.js';
import { withServers } from '../../bench/tagged-apps.js';
import { temporaryFolder } from '../../scripts/harness/index.js';
import { ROOT } from '../support/index.js';

const node = (...args) => promisify(execFile)(process.execPath, args, { cwd: ROOT });
const bench = (...args) => node('bench/main.js', ...args);

/** In a process of its own, since Jest cannot load Prettier. */
function saveResult(...args) {
  const script = `import { saveResult } from './bench/report/files.js';
    await saveResult(...JSON.parse(process.argv[1]));`;
  return node('--input-type=module', '--eval', script, JSON.stringify(args));
}

it('refuses to write part of the headline over the whole', async () => {
  await expect(bench('--reads', '--write')).rejects.toThrow('--write needs the whole headline');
});

const brief = { rounds: 1, seconds: 0.2, warmUp: 0, progress() {} };

function expectFigures({ targets = [], tables }) {
  expect(tables.flat().filter(({ Failed = '0' }) => Failed !== '0')).toEqual([]);
  expect(JSON.stringify([targets, tables])).not.toMatch(/NaN|undefined|Infinity|∞/);
}

// One rig serves them all, so their order matters.
describe('each scenario has its figures, and finds stored what was accepted', () => {
  const rig = new Rig();
  beforeAll(() => rig.open({ shoppers: 1_000 }), 120_000);
  afterAll(() => rig.stop(), 60_000);

  // First, since it needs an empty table of orders.
  it('checkout', async () => {
    const result = await checkout(rig, brief);

    expect([result.targets.length, result.tables[0].length]).toEqual([3, 6]);
    expectFigures(result);
  }, 180_000);

  it('the headline, whose docs get the figures and not the targets', async () => {
    const sizes = { products: 1_000, popular: 2, checkpoints: 3 };
    const result = await headline(rig, { ...brief, ...sizes, parts: HEADLINE_PARTS });

    const routes = result.chart.filter(({ title }) => !title.includes('sale'));
    expect(routes.map(({ title, rates }) => [title, ...Object.keys(rates)])).toEqual([
      ['Product reads', BREAKWATER, BASELINE, FASTIFY, SOCKET],
      ['Views', BREAKWATER, BASELINE],
      ['Reservations', BREAKWATER, BASELINE],
      ['Orders over 1,000 products', BREAKWATER, BASELINE],
      ['Orders on one product', BREAKWATER, BASELINE],
      ['Awaited L1 hits', BREAKWATER, 'cache-manager', 'bentocache'],
    ]);
    expect(result.tables.map((rows) => rows.length)).toEqual([3, 10, 14, 21, 1, 1, 1]);
    expectFigures(result);

    const { dir: root, remove } = await temporaryFolder();
    const read = (file: string) => readFile(path.join(root, file), 'utf8');
    try {
      for (const page of ['README.md', 'docs/performance.md']) {
        await cp(path.join(ROOT, page), path.join(root, page));
      }
      await saveResult(
        'headline',
        { ...result, caption: 'Of this run.' },
        { intoDocs: true, root },
      );
      expect(await read('bench/results/headline.md')).toMatch(/\| +Must \|/);
      expect(await read('docs/performance.md')).toContain('Of this run.');
      expect(await read('docs/performance.md')).not.toMatch(/\| +Must \|/);
      expect(await read('README.md')).toContain("name: 'article',");
      const { 'A second': rate } = result.excerpts[0].tables[0].at(-1);
      expect(await read('README.md')).toMatch(new RegExp(`Orders on one product +\\| +${rate} `));
    } finally {
      await remove();
    }
  }, 180_000);

  it('has the baseline give the same answers as Breakwater, and enforce the same rules', async () => {
    const paths = [
      'products/7',
      'products?cursor=900',
      'stock?productIds=7,8,99999',
      'products/7/stats',
      'me',
    ];
    const seen: unknown[] = [];
    for (const name of [BREAKWATER, BASELINE]) {
      const { variantIds } = await seedSale(rig.mysql, { perUserLimit: 2, capacity: 4 });
      const body = { lines: variantIds.map((productId) => ({ productId, quantity: 1 })) };
      await rig.with(name, async ({ api }) => {
        const answers = await Promise.all(
          paths.map((one) => api.get(`/v1/${one}`, { token: rig.tokens[0] })),
        );
        expect(answers.map(({ status }) => status)).toEqual(paths.map(() => 200));
        seen.push(answers.map((answer) => JSON.stringify(answer.body)));

        const statuses: number[] = [];
        for (const buyer of [0, 0, 1, 2]) {
          const request = { token: rig.tokens[buyer], key: randomUUID(), body };
          statuses.push((await api.post('/v1/orders', request)).status);
        }
        expect(statuses).toEqual([201, 409, 201, 409]);
      });
    }
    expect(seen[1]).toEqual(seen[0]);

    for (const name of [FASTIFY, SOCKET]) {
      const { body } = await rig.with(name, ({ api }) => api.get('/v1/products/7'));
      const product = JSON.parse((seen[0] as string[])[0]!);
      expect(Object.keys(body)).toEqual(Object.keys(product));
    }
  }, 60_000);

  // At once, since a line mostly waits. So tags has other servers.
  it('line and tags', async () => {
    const own = (started) => rig.own(started);
    const results = await Promise.all([
      line(rig, { ...brief, rows: 10_000 }),
      withServers(rig, (servers) =>
        tags({ ...servers, own }, { ...brief, entries: 1_000, seconds: 0.1 }),
      ),
    ]);

    const sizes = ({ targets, tables }) => [targets, ...tables].map((rows) => rows.length);
    expect(results.map(sizes)).toEqual([
      [7, 2, 2],
      [12, 8, 4],
    ]);
    results.forEach(expectFigures);
  }, 180_000);

  // Last, since it turns off the append-only file of the rig's Redis.
  it('unbuffered', async () => {
    const result = await unbuffered(rig, brief);

    expect(result.tables[0]).toHaveLength(2);
    expectFigures(result);
  }, 60_000);
});
