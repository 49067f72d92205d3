// Left alone, Linux often puts the app and the load generator on one core, with the others idle,
// which halves a rate at random. So they are kept apart. Other systems offer no such control.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

const ours =
  process.platform === 'linux' &&
  /Cpus_allowed_list:\s*(\S+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1];
const [first, last] = ours ? [0, -1].map((place) => ours.split(/[,-]/).at(place)) : [];

/** Its main thread only: the garbage collector's helpers go where they like. */
function keepOn(cores, pid) {
  if (ours) execFileSync('taskset', ['--pid', '--cpu-list', cores, String(pid)]);
}

export function keepOnFirstCore(pid) {
  keepOn(first, pid);
}

/** @returns {[command: string, args: string[]]} */
export function onLastCore(command, args) {
  return ours ? ['taskset', ['--cpu-list', last, command, ...args]] : [command, args];
}

/** For load that this process generates itself. */
export function whileOnLastCore(work) {
  keepOn(last, process.pid);
  return work().finally(() => keepOn(ours, process.pid));
}
