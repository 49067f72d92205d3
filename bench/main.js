// `npm run bench`: measures Breakwater beside its peers. docs/performance.md has the method.
import { runCommand } from '../scripts/sale/command.js';
import { styled, table } from '../scripts/sale/format.js';
import { SetupError } from '../scripts/setup/command.js';
import { ensureTools, WRK } from '../scripts/setup/system-packages.js';
import { describeMachine, saveResult } from './report/files.js';
import { Rig } from './rig.js';
import { checkout } from './scenarios/checkout.js';
import { fresh } from './scenarios/fresh.js';
import { headline, HEADLINE_PARTS } from './scenarios/headline.js';
import { hitRatios } from './scenarios/hit-ratio.js';
import { line } from './scenarios/line.js';
import { memory } from './scenarios/memory.js';
import { migration } from './scenarios/migration.js';
import { mixed } from './scenarios/mixed.js';
import { overload } from './scenarios/overload.js';
import { scale } from './scenarios/scale.js';
import { tags } from './scenarios/tags.js';
import { unbuffered } from './scenarios/unbuffered.js';

const SCENARIOS = {
  headline: { run: headline, help: 'The whole sale, then each route alone; the default' },
  mixed: { run: mixed, help: 'Reads while orders are running' },
  unbuffered: { run: unbuffered, help: 'Reservations while the write buffer is off' },
  checkout: { run: checkout, help: 'Baskets, confirms, and hot orders beside others' },
  line: { run: line, help: 'The draw of --rows entrants and a tenth, turns, joining and polling' },
  fresh: { run: fresh, help: 'What a write pays for Fresh, with one and four instances' },
  tags: { run: tags, help: 'What tags and dependsOn cost hits, evictions, writes and memory' },
  'hit-ratio': { run: hitRatios, help: "L1's hit ratio beside a plain LRU" },
  overload: { run: overload, help: 'Five times the orders that can be committed' },
  scale: { run: scale, help: 'Throughput, memory and start-up as the tables grow' },
  memory: { run: memory, help: 'Memory under a long run of each workload' },
  migration: {
    run: migration,
    help: 'The time to migrate from 0.1.0, with --rows orders and a tenth',
  },
};

const COMMAND = {
  name: 'bench',
  about: 'Measures Breakwater on throw-away servers. Name the scenarios that you want.',
  options: {
    ...SCENARIOS,
    ...Object.fromEntries(HEADLINE_PARTS.map((name) => [name, { help: 'Part of the headline' }])),
    all: { help: 'Every scenario' },
    write: { help: 'Put the results into docs/performance.md, its chart and README.md' },
    rounds: { help: 'Runs to take the median of', range: [1, 25], fallback: 3 },
    seconds: { help: 'Length of a run', range: [1, 60], fallback: 2 },
    'warm-up': { help: 'Seconds of load before a run', range: [0, 60], fallback: 2 },
    surge: { help: 'Seconds of overload', range: [5, 120], fallback: 30 },
    soak: {
      help: 'Seconds of each load in the memory scenario',
      range: [5, 1_200],
      fallback: 300,
    },
    rows: {
      help: 'The larger size of scale, migration and line',
      range: [10_000, 10_000_000],
      fallback: 1_000_000,
    },
    entries: {
      help: 'The larger cache of tags, which also uses ten times as many distinct tags',
      range: [1_000, 100_000],
      fallback: 100_000,
    },
  },
};

function choose(options) {
  const named = HEADLINE_PARTS.filter((name) => options[name]);
  const parts = named.length === 0 || options.all || options.headline ? HEADLINE_PARTS : named;
  if (options.write && parts.length < HEADLINE_PARTS.length) {
    throw new SetupError('--write needs the whole headline, or its other figures would be lost.');
  }
  const names = Object.keys(SCENARIOS).filter(
    (name) => options.all || options[name] || (name === 'headline' && named.length > 0),
  );
  return { parts, names: names.length > 0 ? names : ['headline'] };
}

function progress(text) {
  const clock = new Date(performance.now()).toISOString().slice(14, 19);
  console.log(`${styled('dim', clock)} ${text}`);
}

/** Each has new servers, so that its figures do not depend on which ran before it. */
async function measure(name, rig, settings) {
  try {
    await rig.open();
    const result = await SCENARIOS[name].run(rig, settings);
    return { ...result, caption: `${result.caption} On ${await describeMachine(rig)}.` };
  } finally {
    await rig.stop();
  }
}

async function publish(name, result, { write }) {
  const tables = [...result.tables, result.targets].filter((rows) => rows?.length > 0);
  console.log(['', ...tables.map(table), result.caption].join('\n\n'));
  const files = await saveResult(name, result, { intoDocs: write });
  console.log(`\nWrote ${files.join(', ')}.\n`);
}

await runCommand(COMMAND, async (options, own) => {
  const { names, parts } = choose(options);
  await ensureTools([WRK]);
  const settings = { ...options, warmUp: options['warm-up'], parts, progress };
  const failed = [];
  let isInterrupted = false;
  own({ stop: async () => void (isInterrupted = true) });

  // A scenario that fails does not cost a long run its other results.
  for (const name of names) {
    progress(styled('bold', SCENARIOS[name].help));
    try {
      await publish(name, await measure(name, own(new Rig()), settings), options);
    } catch (error) {
      if (isInterrupted) return;
      console.error(error);
      failed.push(`--${name}`);
    }
  }
  if (failed.length > 0) throw new SetupError(`These failed: ${failed.join(' ')}`);
});
