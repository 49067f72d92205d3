import { readdir } from 'node:fs/promises';
import { FAULT_KINDS } from '../../scripts/drill/faults.js';
import { drawPlan } from '../../scripts/drill/plan.js';
import { createApi, ROOT, temporaryFolder, until } from '../../scripts/harness/index.js';
import { Daemon } from '../../scripts/servers/daemon.js';

const TIMEOUT_MS = 240_000;

const runs: Daemon[] = [];
afterEach(() => Promise.all(runs.splice(0).map((run) => run.kill())));

/**
 * In a session of its own, like the servers that it starts. Linux shares the CPU out by session, so
 * in Jest's its clock would also count the time that the other worker takes from it.
 */
async function start(command: string, args: string, env = {}) {
  const run = new Daemon({
    name: command,
    command: process.execPath,
    args: [`scripts/${command}/main.js`, ...args.split(' ')],
    cwd: ROOT,
    env: { ...process.env, ...env },
    isReady: async () => true,
  });
  runs.push(run);
  await run.start();
  return run;
}

async function finish(command: string, args: string) {
  const run = await start(command, args);
  return { code: await run.exited, output: run.logs };
}

describe('npm run drill', () => {
  it(
    'keeps every promise through every kind of fault',
    async () => {
      const args = `--seed 1 --faults ${FAULT_KINDS.length} --shoppers 30 --longest 2`;
      const { code, output } = await finish('drill', args);

      // A busy machine makes answers late, so that is the one violation that passes here.
      const violations = output.match(/^ {2}[a-z ]+: .*/gm) ?? [];
      expect(violations.filter((line) => !line.startsWith('  late: '))).toEqual([]);
      expect(output).toContain(violations.length > 0 ? 'Drill failed.' : 'Drill passed.');
      expect(code).toBe(violations.length > 0 ? 1 : 0);
      expect(output).toMatch(/^Lines +Entrants .*\n1 +30 /m);
      for (const { name } of FAULT_KINDS) {
        expect(output).toMatch(new RegExp(`^${name.replace('#', '\\d')} .* 30/30 `, 'm'));
      }
    },
    TIMEOUT_MS,
  );

  it('draws the same plan from the same seed, and another from the next', () => {
    const size = { faults: 6, shoppers: 20, longest: 6 };
    expect(drawPlan(5, size)).toEqual(drawPlan(5, size));
    expect(drawPlan(6, size)).not.toEqual(drawPlan(5, size));
  });
});

describe('npm run demo', () => {
  it(
    'audits a sale, keeps another running to watch, and leaves nothing behind on Ctrl-C',
    async () => {
      const { dir, remove } = await temporaryFolder();
      const env = { TMPDIR: dir, TEST_MYSQL_DIR: dir, TEST_REDIS_DIR: dir };
      const run = await start('demo', '--users 300 --units 20 --watch', env);
      const isWatching = () => run.logs.includes('until Ctrl-C');
      await until(() => isWatching() || !run.running, { timeout: TIMEOUT_MS });

      expect(run.logs).toContain('Audit passed');
      expect(run.logs).toMatch(/^Views +300 +300\nReservations +300 +300\nOrders +20 +20$/m);
      // The seats go to the fastest, who need not include anyone who wants a programme.
      expect(run.logs).toMatch(/^ {2}with a programme +(\d+) +\1$/m);
      expect(run.logs).toContain('The tiers share 20 seats');
      // How many the eager win is up to the machine's speed in the race, and to chance in the line.
      expect(run.logs).toMatch(/^Race +\d+ of 15 .* of 6 .*\nLine +\d+ of 15 .* of 6 /m);
      const [, url, adminToken] = /Console: +(\S+)\/console\nAdmin token: (\S+)/.exec(run.logs)!;
      const api = createApi(url, { adminToken });
      // The first sale has a parent, three tiers and a programme. The race and the line follow.
      const hasSold = async () => (await api.admin.get('/v1/admin/products/8/stock')).body.sold > 0;
      await until(hasSold, { timeout: TIMEOUT_MS });

      process.kill(run.pid!, 'SIGINT');
      expect(await run.exited).toBe(0);
      await expect(api.get('/health/live')).rejects.toThrow();
      expect(await readdir(dir)).toEqual([]);
      await remove();
    },
    TIMEOUT_MS,
  );
});

it.each([
  ['demo', '--help', 0, '--users N'],
  ['drill', '-h', 0, '--seeds N'],
  ['demo', '--users 10,000', 1, '--users must be digits alone, from 1 to 100000, not "10,000"'],
  ['drill', '--seeds 0', 1, '--seeds must be digits alone, from 1 to 1000'],
  ['drill', '--sed 4', 1, "Unknown option '--sed'"],
])('%s %s exits with %i and explains', async (command, args, code, text) => {
  expect(await finish(command, args)).toEqual({
    code,
    output: expect.stringContaining(text),
  });
});
