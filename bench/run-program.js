import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { ROOT, temporaryFolder } from '../scripts/harness/index.js';

/** Runs a file of `contenders/` on the rig's servers, and gives the number that it prints last. */
export async function runProgram({ mysql, redis }, file, args) {
  const { dir, remove } = await temporaryFolder('data');
  const env = { DATABASE_URL: mysql.url, REDIS_URL: redis.url, DATA_DIR: dir };
  const command = [path.join(ROOT, 'bench/contenders', file), ...args.map(String)];
  const { stdout } = await promisify(execFile)(process.execPath, command, { env }).finally(remove);
  return Number(stdout.trim().split('\n').at(-1));
}
