// Left alone, Linux often puts the app and the load generator on one core, with the others idle,
// which halves a rate at random. So they are kept apart. Other systems offer no such control.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

const cores =
  process.platform === 'linux' &&
  /Cpus_allowed_list:\s*(\S+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1].split(/[,-]/);

/** Its main thread only: the garbage collector's helpers go where they like. */
export function keepOnFirstCore(pid) {
  if (cores) execFileSync('taskset', ['--pid', '--cpu-list', cores[0], String(pid)]);
}

/** @returns {[command: string, args: string[]]} */
export function onLastCore(command, args) {
  return cores ? ['taskset', ['--cpu-list', cores.at(-1), command, ...args]] : [command, args];
}
