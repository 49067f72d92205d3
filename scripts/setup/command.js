import { spawnSync } from 'node:child_process';
import { DaemonError } from '../servers/daemon.js';

/** Something that the user can put right, told without a stack trace. */
export class SetupError extends Error {}

/** Runs a script's steps. An error ends the process; a foreseen one shows its message alone. */
export async function reportingErrors(steps) {
  try {
    await steps();
  } catch (error) {
    const isForeseen = error instanceof SetupError || error instanceof DaemonError;
    console.error(isForeseen ? `\n${error.message}` : error);
    process.exit(1);
  }
}

/**
 * Runs a command in the user's sight, and says whether it succeeded.
 * @param {string[]} command
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function run([program, ...args], options) {
  return spawnSync(program, args, { stdio: 'inherit', ...options }).status === 0;
}
