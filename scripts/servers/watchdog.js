import { spawn } from 'node:child_process';

/**
 * Runs a shell command when this process ends, however it ends: a shell waits on a pipe, which
 * the kernel closes even after `kill -9`.
 * @param {string} command Sees `argument` as `$1`.
 * @param {string | number} argument
 * @returns {() => void} Calls it off.
 */
export function afterThisProcess(command, argument) {
  const shell = spawn('/bin/sh', ['-c', `read _; ${command}`, 'watchdog', String(argument)], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  shell.unref();
  shell.stdin.unref();
  return () => void shell.kill('SIGKILL');
}
