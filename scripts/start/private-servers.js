import { createHash } from 'node:crypto';
import path from 'node:path';
import { Daemon } from '../servers/daemon.js';
import { findMysql, installMysqlData, mysqlUrl, prepareMysql } from '../servers/mysql.js';
import { reservePort } from '../servers/ports.js';
import { prepareRedis, redisUrl } from '../servers/redis.js';
import { saveState, STATE_FOLDER } from './state.js';

const MYSQL_ARGS = ['--character-set-server=utf8mb4', '--binlog-expire-logs-seconds=604800'];

/**
 * Where Redis and the counter log keep what belongs to one database. With a folder for each,
 * setting DATABASE_URL neither serves another database's cached rows nor drains into it.
 * @param {string | undefined} databaseUrl Absent for the private database.
 */
export function folderFor(databaseUrl) {
  if (!databaseUrl) return path.resolve(STATE_FOLDER);
  // A new password is still the same database.
  const database = databaseUrl.split('@').at(-1).split('?')[0];
  const name = createHash('sha256').update(database).digest('hex').slice(0, 12);
  return path.resolve(STATE_FOLDER, `database-${name}`);
}

/** @param {import('./state.js').State} state */
export async function startPrivateMysql(state) {
  const program = await findMysql();
  const dir = path.resolve(STATE_FOLDER, 'mysql');
  await installMysqlData(program, path.join(dir, 'data'));
  const port = await portFor('mysql', state);
  const passwords = state.mysqlPasswords;
  const launch = await prepareMysql(program, { dir, port, passwords, args: MYSQL_ARGS });
  return start(launch, mysqlUrl({ port, password: passwords.app }));
}

/** @param {import('./state.js').State} state */
export async function startPrivateRedis(state, folder) {
  const port = await portFor('redis', state);
  const password = state.redisPassword;
  const launch = await prepareRedis({ dir: path.join(folder, 'redis'), port, password });
  return start(launch, redisUrl({ port, password }));
}

async function start(launch, url) {
  const daemon = new Daemon(launch);
  // Recovery after a crash takes as long as the data needs.
  await daemon.start({ timeout: Infinity });
  return { daemon, url };
}

/** The port of the last run if it is free, so that a saved connection in a SQL client still works. */
async function portFor(server, state) {
  const last = state.ports[server];
  const { port } = await (last
    ? reservePort(`${last}-${last}`).catch(() => reservePort())
    : reservePort());
  state.ports[server] = port;
  saveState(state);
  return port;
}
