import { constants } from 'node:os';
import { parseArgs } from 'node:util';
import { stopAll } from '../harness/index.js';
import { reportingErrors, SetupError } from '../setup/command.js';

/**
 * @typedef {object} Option A whole number if it has a `range`, and otherwise a switch.
 * @property {string} help
 * @property {[least: number, most: number]} [range]
 * @property {number} [fallback]
 *
 * @typedef {{ name: string, about: string, options: Record<string, Option> }} Command
 * @typedef {<T>(started: T) => T} Own Has something stopped however the command ends.
 */

/**
 * Runs a command as this process, which exits with `process.exitCode` once its servers are gone.
 * @param {Command} command
 * @param {(options: Record<string, any>, own: Own) => Promise<void>} main
 */
export async function runCommand(command, main) {
  const owned = [];
  const own = (started) => {
    owned.push(started);
    return started;
  };
  await reportingErrors(async () => {
    const options = readOptions(command, process.argv.slice(2));
    if (options.help) return console.log(usage(command));
    const code = await Promise.race([main(options, own), interrupted()]).finally(() =>
      stopAll(...owned),
    );
    process.exit(code ?? process.exitCode);
  });
}

/** The listeners stay, since Ctrl-C arrives twice: from the terminal, and passed on by npm. */
function interrupted() {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, resolve);
  }).then((signal) => {
    console.log('\nStopping.');
    // The sale runs on while its servers go, and has nothing true left to say.
    process.stdout.cork();
    return process.exitCode ?? 128 + constants.signals[signal];
  });
}

/** @param {Command} command */
function readOptions({ name, options }, args) {
  const refuse = (message) => new SetupError(`${message}\nSee: npm run ${name} -- --help`);
  const types = { help: { type: 'boolean', short: 'h' } };
  for (const [key, { range }] of Object.entries(options)) {
    types[key] = { type: range ? 'string' : 'boolean' };
  }
  let values;
  try {
    ({ values } = parseArgs({ args, options: types }));
  } catch (error) {
    throw refuse(error.message);
  }
  for (const [key, { range, fallback }] of Object.entries(options)) {
    if (!range) continue;
    const text = values[key]?.toString();
    values[key] = text === undefined ? fallback : Number(text);
    if (text === undefined) continue;
    if (!/^\d+$/.test(text) || values[key] < range[0] || values[key] > range[1]) {
      throw refuse(`--${key} must be digits alone, from ${range.join(' to ')}, not "${text}".`);
    }
  }
  return values;
}

function usage({ name, about, options }) {
  const lines = Object.entries(options).map(([key, { help, range, fallback }]) => {
    const spelling = `--${key}${range ? ' N' : ''}`.padEnd(16);
    return `  ${spelling}${help}${fallback === undefined ? '' : ` (default ${fallback})`}`;
  });
  return [`Usage: npm run ${name} -- [options]`, '', about, '', ...lines].join('\n');
}
