import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { firstReply, LOOPBACK } from './ports.js';
import { requireProgram } from './programs.js';

export const REDIS_PROGRAMS = ['redis-server'];

/** What lets Redis hold the only copy of an accepted write. */
export const DURABLE = ['appendonly yes', 'appendfsync always', 'maxmemory-policy noeviction'];

/**
 * Prepares a server on loopback. Its settings go in a file, where `ps` cannot show the password.
 * @param {object} options
 * @param {string} options.dir
 * @param {number} options.port
 * @param {string} options.password
 * @param {string[]} [options.config] Lines of redis.conf.
 * @param {string[]} [options.args] These win over the file.
 * @returns {Promise<import('./daemon.js').Launch>}
 */
export async function prepareRedis({ dir, port, password, config = DURABLE, args = [] }) {
  const file = path.join(dir, 'redis.conf');
  const lines = [`bind ${LOOPBACK}`, `port ${port}`, `requirepass ${password}`, ...config];
  await mkdir(dir, { recursive: true });
  await writeFile(file, `${lines.join('\n')}\n`, { mode: 0o600 });
  return {
    name: 'Redis',
    command: requireProgram(...REDIS_PROGRAMS),
    args: [file, ...args],
    cwd: dir,
    // While it loads its data, PING is answered with an error.
    isReady: async () => (await firstReply(port, `AUTH ${password}\r\nPING\r\n`)).includes('+PONG'),
  };
}

export function redisUrl({ port, password }) {
  return `redis://:${password}@${LOOPBACK}:${port}`;
}
