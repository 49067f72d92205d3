import { atMost, flat, target, whole } from '../report/targets.js';
import { growth, median, percentile } from '../statistics.js';
import { withApp, withServers } from '../tagged-apps.js';

/** Redis trims the invalidation log to 2,000 entries, but only by whole nodes of up to 100. */
const LONGEST_LOG = 2_100;
/** "The same", with room for the noise between two sets of servers. */
const ABOUT_ONE = 1.2;

/** What tags and `dependsOn` cost a hit, an eviction, the memory and a write. */
export async function tags(rig, settings) {
  const parts = [];
  for (const measure of [hits, evictions, writes, memory]) {
    const part = await measure(rig, settings);
    for (const row of part.targets) settings.progress(`${row.Target}: ${row.Measured}`);
    parts.push(part);
  }
  const all = (name) => parts.flatMap((part) => part[name] ?? []);
  const { seconds, warmUp } = settings;
  return {
    targets: all('targets'),
    tables: [all('times'), all('sizes')],
    caption: `Each pair alternates for ${seconds} s, after ${warmUp} s of warm-up.`,
  };
}

/** Gives each contender's results. They take turns to go first, so that drift favours neither. */
async function alternate(contenders, { seconds, warmUp = 0 }) {
  if (warmUp > 0) await alternate(contenders, { seconds: warmUp });
  const results = [[], []];
  const end = performance.now() + seconds * 1000;
  for (let turn = 0; turn === 0 || performance.now() < end; turn++) {
    for (const one of turn % 2 ? [1, 0] : [0, 1]) results[one].push(await contenders[one]());
  }
  return results;
}

function timesRow(work, values, unit) {
  const show = (value) => `${unit === 'ns' ? whole(value) : value.toFixed(2)} ${unit}`;
  const [p50, p99] = [median(values), percentile(values, 99)].map(show);
  return { Work: work, Samples: whole(values.length), p50, p99 };
}

async function hits(rig, settings) {
  const [none, ten] = await withApp(rig, rig, ['reader'], (call) =>
    alternate(
      ['untagged', 'tagged'].map((method) => () => call('nanosecondsPerHit', method)),
      settings,
    ),
  );
  return {
    targets: [atMost('An L1 hit with ten tags ÷ with none', median(ten) / median(none), 1.1)],
    times: [timesRow('L1 hit, no tags', none, 'ns'), timesRow('L1 hit, ten tags', ten, 'ns')],
  };
}

async function evictions(rig, settings) {
  const sizes = [Math.ceil(settings.entries / 100), settings.entries];
  const withEvictor = (size, work) =>
    withServers(rig, (servers) => withApp(rig, servers, ['evictor', size], work));
  const times = await withEvictor(sizes[0], (few) =>
    withEvictor(sizes[1], async (many) => {
      const results = await alternate([() => few('evictOne'), () => many('evictOne')], settings);
      for (const call of [few, many]) await call('assertOthersRemain');
      return results;
    }),
  );
  const title = `Evicting a tag among ${whole(sizes[1])} entries ÷ among ${whole(sizes[0])}`;
  return {
    targets: [atMost(title, median(times[1]) / median(times[0]), ABOUT_ONE)],
    times: sizes.map((size, i) => timesRow(`Evicting a tag among ${whole(size)}`, times[i], 'ms')),
  };
}

async function writes(rig, settings) {
  await rig.mysql.query('CREATE TABLE notes (id INT PRIMARY KEY, text VARCHAR(100) NOT NULL)');
  await rig.mysql.query("INSERT INTO notes VALUES (1, 'Written'), (2, 'Untouched')");
  const part = { targets: [], times: [] };
  const measure = async (call, role) => {
    const actual = await call('binlogRole');
    if (actual !== role) throw new Error(`The writer should be ${role}, but is: ${actual}.`);
    const contenders = ['named', 'unnamed'].map((method) => () => call('write', method));
    const results = await alternate(contenders, settings);
    const [named, unnamed] = results.map((all) => all.map(({ ms }) => ms));
    // A writer that does not hear from the binlog evicts the whole table, which may be quicker.
    const drops = results[1].filter(({ droppedTable }) => droppedTable).length;
    part.targets.push(
      atMost(`\`@DelayedEvict()\` ÷ a named key, ${role}`, median(unnamed) / median(named), 3),
      target(`Writes that evicted an untouched row, ${role}`, whole(drops), '0', drops === 0),
    );
    part.times.push(
      timesRow(`A write with its key named, ${role}`, named, 'ms'),
      timesRow(`A write with \`@DelayedEvict()\`, ${role}`, unnamed, 'ms'),
    );
  };
  await withApp(rig, rig, ['writer'], (leader) =>
    withApp(rig, rig, ['writer'], async (other) => {
      await measure(leader, 'leading');
      await measure(other, 'standing by');
    }),
  );
  return part;
}

async function memory(rig, { entries }) {
  const counts = [entries, 10 * entries];
  const part = { targets: [], sizes: [] };
  for (const [what, method] of [
    ['evicted', 'evictUpTo'],
    ['through L1', 'passThroughUpTo'],
  ]) {
    const sizes = [];
    await withServers(rig, (servers) =>
      withApp(rig, servers, ['churner', Math.ceil(entries / 10)], async (call) => {
        for (const count of counts) {
          await call(method, count);
          const heap = (await call('heapBytes')) / 2 ** 20;
          sizes.push({ count, heap, ...(await sizeOfRedis(servers.redis)) });
        }
      }),
    );
    const span = `${counts.map(whole).join(' → ')} tags ${what}`;
    const growthOf = (name) => growth(sizes.map((size) => size[name]));
    const { logLength } = sizes[1];
    part.targets.push(
      flat(`Heap, ${span}`, growthOf('heap')),
      flat(`Redis without its log, ${span}`, growthOf('rest')),
      target(
        `Entries in the log, ${whole(counts[1])} tags ${what}`,
        whole(logLength),
        `≤ ${whole(LONGEST_LOG)}`,
        logLength <= LONGEST_LOG,
      ),
    );
    part.sizes.push(
      ...sizes.map(({ count, heap, rest, log }) => ({
        'Distinct tags': `${whole(count)} ${what}`,
        'Heap (MB)': heap.toFixed(1),
        'Redis (MB)': (rest + log).toFixed(1),
        'Of which the log (MB)': log.toFixed(1),
      })),
    );
  }
  return part;
}

/** In megabytes, without the buffers of Redis's clients and of its append-only file. */
async function sizeOfRedis(redis) {
  const [stream] = await redis.call('KEYS', '*cache:{log}:stream');
  const log = (await redis.call('MEMORY', 'USAGE', stream, 'SAMPLES', 0)) / 2 ** 20;
  const info = await redis.call('INFO', 'memory');
  const read = (name) => Number(new RegExp(`^${name}:(\\d+)`, 'm').exec(info)[1]) / 2 ** 20;
  const stored = read('used_memory') - read('mem_clients_normal') - read('mem_aof_buffer');
  return { log, rest: stored - log, logLength: await redis.call('XLEN', stream) };
}
