import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { succeeds } from '../servers/ports.js';
import { generateSecret } from '../servers/secrets.js';
import { SetupError } from '../setup/command.js';

/** Relative to the checkout, which keeps the path of the lock within what a socket allows. */
export const STATE_FOLDER = '.breakwater';

const LOCK = path.join(STATE_FOLDER, 'lock');
const FILE = path.join(STATE_FOLDER, 'state.json');

/**
 * @typedef {object} State What `npm start` keeps from one run to the next.
 * @property {string} adminToken
 * @property {{ app: string, admin: string }} mysqlPasswords
 * @property {string} redisPassword
 * @property {{ mysql?: number, redis?: number }} ports
 * @property {boolean} hasSamples
 */

/**
 * Takes the folder for the life of this process, and reads its state or makes a new one.
 * @returns {Promise<State>}
 */
export async function openState() {
  mkdirSync(STATE_FOLDER, { recursive: true, mode: 0o700 });
  await lock();
  if (!existsSync(FILE)) {
    saveState({
      adminToken: generateSecret(),
      mysqlPasswords: { app: generateSecret(), admin: generateSecret() },
      redisPassword: generateSecret(),
      ports: {},
      hasSamples: false,
    });
  }
  return JSON.parse(readFileSync(FILE, 'utf8'));
}

/** @param {State} state */
export function saveState(state) {
  writeFileSync(`${FILE}.new`, JSON.stringify(state, null, 2), { mode: 0o600, flush: true });
  renameSync(`${FILE}.new`, FILE);
}

/** The lock is a socket: unlike a file with a pid in it, it cannot seem held after `kill -9`. */
async function lock() {
  const probe = net.connect(LOCK);
  const isHeld = await succeeds(once(probe, 'connect'));
  probe.destroy();
  if (isHeld) {
    throw new SetupError('npm start is already running in this folder. Stop that one first.');
  }
  rmSync(LOCK, { force: true });
  const server = net.createServer((socket) => socket.destroy());
  await once(server.listen(LOCK).unref(), 'listening');
}
