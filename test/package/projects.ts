import { execFile } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { ROOT, temporaryFolder } from '../support/index.js';

export const manifest = JSON.parse(readFileSync(`${ROOT}/package.json`, 'utf8'));

/** Runs a program to its end, whatever its exit code. */
export function attempt([program, ...args]: string[], cwd: string, env = process.env) {
  return new Promise<{ code: unknown; stdout: string; output: string }>((resolve) => {
    execFile(program, args, { cwd, env, maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, output: stdout + stderr }),
    );
  });
}

/** Gives what the program printed, or fails with it. */
export async function run(command: string[], cwd: string, env = process.env) {
  const { code, stdout, output } = await attempt(command, cwd, env);
  if (code !== 0) throw new Error(`"${command.join(' ')}" failed:\n${output}`);
  return stdout;
}

export const TSC = `${ROOT}/node_modules/.bin/tsc`;

export const tsc = (folder: string) => run([TSC], folder);

/** A folder outside the checkout that links to it and to its packages, which is quicker than an install. */
export async function linkedFolder() {
  const folder = await temporaryFolder('linked');
  const modules = `${folder.dir}/node_modules`;
  mkdirSync(modules);
  for (const name of readdirSync(`${ROOT}/node_modules`)) {
    symlinkSync(`${ROOT}/node_modules/${name}`, `${modules}/${name}`);
  }
  symlinkSync(ROOT, `${modules}/breakwater`);
  return folder;
}
