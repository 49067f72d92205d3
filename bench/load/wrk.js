import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { findProgram, ROOT, temporaryFolder } from '../../scripts/harness/index.js';
import { afterThisProcess } from '../../scripts/servers/watchdog.js';
import { onLastCore } from '../cores.js';
import { toHttp } from './to-http.js';

const SCRIPT = path.join(ROOT, 'bench/load/requests.lua');
const LAST_ANSWER_SECONDS = 30;

/**
 * @typedef {object} Requests In each text, `<number>`, `<token>`, `<choice>`, `<id>` and
 *   `<variantId>` are filled in.
 * @property {string} line Such as `GET /v1/products/<id>`.
 * @property {number} connections
 * @property {string[]} [headers]
 * @property {object} [body] A value that is just `'<id>'` or `'<variantId>'` is sent as a number.
 * @property {string[]} [tokens] Used in turn.
 * @property {string[]} [choices] Used in turn.
 * @property {number} [firstId]
 * @property {number} [ids] How many there are, from `firstId` on.
 * @property {number} [idStep] From each to the next, wrapping round.
 * @property {boolean} [skewed] Draws ids as `zipf` does, instead of using them in turn.
 * @property {number} [requestsPerId]
 * @property {number} [variantOffset] What `<variantId>` adds to `<id>`.
 * @property {string} [refusal] Success is an error with this text, and not a 2xx.
 */

/**
 * A closed loop: each connection sends its next request when its last is answered.
 * @param {string} url
 * @param {Requests} requests
 * @param {{ seconds: number, firstNumber: number }} run
 */
export async function runWrk(url, { line, headers, body, ...requests }, run) {
  const defaults = { tokens: [''], choices: [''], firstId: 1, ids: 1, idStep: 1, requestsPerId: 1 };
  const text = toHttp(new URL(url).host, { line, headers, body });
  const template = text.replace(/"(<id>|<variantId>)"/g, '$1');
  const bodyVaries = /<[a-z]+>/i.test(JSON.stringify(body ?? {}));
  const plan = { ...defaults, ...requests, ...run, template, bodyVaries };
  const { dir, remove } = await temporaryFolder('wrk');
  try {
    const planFile = path.join(dir, 'plan.lua');
    await writeFile(planFile, `return ${toLua(plan)}`);
    const limit = `${Math.ceil(run.seconds) + LAST_ANSWER_SECONDS}s`;
    const options = ['-t1', `-c${plan.connections}`, `-d${limit}`, `--timeout=${limit}`];
    const output = await untilAnswered([...options, '-s', SCRIPT, url, '--', planFile]);
    return outcomeOf(JSON.parse(output.trim().split('\n').at(-1)), plan);
  } finally {
    await remove();
  }
}

/** Only successes count toward the rate, and the time runs until the last answer. */
export function outcomeOf(report, { refusal }) {
  const { answered, refused, matched, broken, seconds, p50, p99, nextNumber } = report;
  const succeeded = refusal ? matched : answered - refused;
  const failed = answered - succeeded + broken;
  return { succeeded, failed, rate: succeeded / seconds, p50, p99, nextNumber };
}

async function untilAnswered(args) {
  const running = promisify(execFile)(...onLastCore(findProgram('wrk'), args));
  const { child } = running;
  const callOff = afterThisProcess('kill -9 "$1"', child.pid);
  child.stdout.on('data', (text) => /^answered$/m.test(text) && child.kill('SIGINT'));
  const { stdout } = await running.finally(callOff);
  if (!/^answered$/m.test(stdout)) throw new Error(`Some requests were never answered.\n${stdout}`);
  return stdout;
}

function toLua(value) {
  if (typeof value !== 'object') return JSON.stringify(value);
  const entries = Array.isArray(value)
    ? value.map(toLua)
    : Object.entries(value).map(([name, field]) => `${name}=${toLua(field)}`);
  return `{${entries.join(',')}}`;
}
