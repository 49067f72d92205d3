import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasRunningThread } from './threads.js';
import { afterThisProcess } from './watchdog.js';

const START_TIMEOUT_MS = 120_000;
const KEPT_LOG_CHARS = 1_000_000;

/**
 * @typedef {object} Launch How to run a server.
 * @property {string} name
 * @property {string} command
 * @property {string[]} args
 * @property {() => Promise<boolean>} isReady
 * @property {string} [cwd]
 * @property {NodeJS.ProcessEnv} [env]
 * @property {{ uid?: number, gid?: number }} [user] Whom it runs as, if not this process's user.
 * @property {'pipe' | 'inherit'} [output] Kept in `logs` (the default), or shown.
 */

/** A server failed. The message holds its own account of why. */
export class DaemonError extends Error {}

/** A server in a child process. It can be restarted, and never outlives this process. */
export class Daemon {
  /** Its latest output, across restarts. */
  logs = '';
  /** @type {Promise<number | null>} The exit code of the current run; null if a signal ended it. */
  exited = Promise.resolve(null);
  /** @type {import('node:child_process').ChildProcess | undefined} */
  #child;
  #running = false;

  /** @param {Launch} launch */
  constructor(launch) {
    this.launch = launch;
  }

  get pid() {
    return this.#child?.pid;
  }

  get running() {
    return this.#running;
  }

  /** Resolves once it is ready. Starts nothing if it is running already. */
  async start({ timeout = START_TIMEOUT_MS } = {}) {
    if (!this.#running) this.#spawn();
    const deadline = Date.now() + timeout;
    while (!(await this.launch.isReady())) {
      if (!this.#running) throw this.failure(`exited with code ${await this.exited} at start`);
      if (Date.now() > deadline) {
        await this.kill();
        throw this.failure(`was not ready after ${timeout / 1000} s`);
      }
      await sleep(25);
    }
  }

  /** `kill -9`. */
  async kill() {
    this.#child?.kill('SIGKILL');
    await this.exited;
  }

  /** SIGTERM. Resolves to the exit code. */
  terminate() {
    this.#child?.kill('SIGTERM');
    this.thaw();
    return this.exited;
  }

  /** SIGSTOP. Once this resolves, its connections stay open and nothing is answered. */
  async freeze() {
    const child = this.#child;
    if (!child?.kill('SIGSTOP') || process.platform !== 'linux') return;
    // Linux hands the signal to one thread. The others go on serving until that one gets a core.
    while (child.kill(0) && hasRunningThread(child.pid)) await sleep(1);
  }

  thaw() {
    this.#child?.kill('SIGCONT');
  }

  /** A {@link DaemonError} that says what happened to it, and shows its last output. */
  failure(what) {
    return new DaemonError(`${this.launch.name} ${what}.\n${this.logs.slice(-8000)}`.trim());
  }

  #spawn() {
    const { command, args, cwd, user, env = process.env, output = 'pipe' } = this.launch;
    // Its own process group keeps Ctrl-C from it, so that its owner chooses the order of stopping.
    const child = spawn(command, args, {
      ...user,
      cwd,
      env,
      stdio: ['ignore', output, output],
      detached: true,
    });
    const callOff = child.pid ? afterThisProcess('kill -9 "$1"', child.pid) : () => {};
    const record = (text) => {
      this.logs += text;
      if (this.logs.length > 2 * KEPT_LOG_CHARS) this.logs = this.logs.slice(-KEPT_LOG_CHARS);
    };
    child.stdout?.setEncoding('utf8').on('data', record);
    child.stderr?.setEncoding('utf8').on('data', record);
    child.on('error', (error) => record(error.message)).on('exit', callOff);
    this.#child = child;
    this.#running = true;
    this.exited = new Promise((resolve) => {
      child.on('close', (code) => {
        this.#running = false;
        resolve(code);
      });
    });
  }
}
