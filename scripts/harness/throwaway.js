import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Daemon } from '../servers/daemon.js';
import { reservePort } from '../servers/ports.js';
import { afterThisProcess } from '../servers/watchdog.js';

/** A new private folder, which is gone after `remove()` or the end of this process. */
export async function temporaryFolder(name = 'files', parent = tmpdir()) {
  const dir = await mkdtemp(path.join(parent, `breakwater-${name}-`));
  // The pause lets the server in it die first.
  const callOff = afterThisProcess('sleep 1; rm -rf "$1"', dir);
  const remove = async () => {
    await rm(dir, { recursive: true, force: true, maxRetries: 3 });
    callOff();
  };
  return { dir, remove };
}

/** A folder and a port for one server. */
export async function claimPlace(name, parent) {
  const { port, release } = await reservePort();
  const { dir, remove } = await temporaryFolder(name, parent);
  return { dir, port, vacate: () => remove().finally(release) };
}

/** A server whose folder and port last until `stop()`. */
export class Throwaway extends Daemon {
  #vacate;
  #stopped;

  /**
   * @param {import('../servers/daemon.js').Launch} launch
   * @param {Awaited<ReturnType<typeof claimPlace>>} place
   */
  constructor(launch, { dir, port, vacate }) {
    super(launch);
    this.dir = dir;
    this.port = port;
    this.#vacate = vacate;
  }

  /** Starts it for the first time, leaving nothing behind if that fails. */
  async open() {
    try {
      await this.start();
      return this;
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  /** Ends it for good, and deletes its data. */
  async stop() {
    await (this.#stopped ??= this.kill().then(this.#vacate));
  }
}

/** Stops each of these that was started. */
export async function stopAll(...things) {
  await Promise.all(things.flat().map(async (thing) => thing?.stop()));
}

/**
 * Like `Promise.all`, but when one fails to start, the others are stopped.
 * @template {readonly unknown[] | []} T
 * @param {T} starting
 */
export async function startAll(starting) {
  const results = await Promise.allSettled(starting);
  if (results.some(({ status }) => status === 'rejected')) {
    await stopAll(results.map((result) => result.value));
  }
  return Promise.all(starting);
}
