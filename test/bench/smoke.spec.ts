import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { BASELINE, BREAKWATER, Rig } from '../../bench/rig.js';
import { headline, HEADLINE_PARTS } from '../../bench/scenarios/headline.js';
import { tags } from '../../bench/scenarios/tags.js';
import { ROOT } from '../support/index.js';

const bench = (...args) =>
  promisify(execFile)(process.execPath, ['bench/main.js', ...args], { cwd: ROOT });

it('refuses to write part of the headline over the whole', async () => {
  await expect(bench('--reads', '--write')).rejects.toThrow('--write needs the whole headline');
});

it('runs each workload on each contender, and finds stored what was accepted', async () => {
  const rig = new Rig();
  try {
    await rig.open({ shoppers: 100 });
    const options = { parts: HEADLINE_PARTS, rounds: 1, seconds: 0.3, warmUp: 0, progress() {} };
    const { chart, tables } = await headline(rig, options);

    expect(chart.map(({ title, rates }) => [title, ...Object.keys(rates)])).toEqual([
      ['Product reads', BREAKWATER, BASELINE, 'Fastify alone'],
      ['Orders on one product', BREAKWATER, BASELINE],
      ['Reservations', BREAKWATER, BASELINE],
      ['Views', BREAKWATER, BASELINE],
      ['Awaited L1 hits', BREAKWATER, 'cache-manager', 'bentocache'],
    ]);
    expect(tables[1].filter(({ Failed }) => Failed !== '0')).toEqual([]);
    expect(JSON.stringify(tables)).not.toMatch(/NaN|undefined|∞/);
  } finally {
    await rig.stop();
  }
}, 180_000);

it('runs each part of the tags scenario, and has a figure for each target', async () => {
  const rig = new Rig();
  try {
    await rig.open({ shoppers: 1 });
    const { tables } = await tags(rig, { entries: 1_000, seconds: 0.1, warmUp: 0, progress() {} });

    expect(tables.map((rows) => rows.length)).toEqual([12, 8, 4]);
    expect(JSON.stringify(tables)).not.toMatch(/NaN|undefined|Infinity|∞/);
  } finally {
    await rig.stop();
  }
}, 180_000);
