import { execFile } from 'node:child_process';
import { chown, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { LOOPBACK } from '../servers/ports.js';
import { requireProgram } from '../servers/programs.js';
import { generateSecret } from '../servers/secrets.js';
import { claimPlace, Throwaway } from './throwaway.js';

/** PostgreSQL refuses to run as root. */
const NOBODY = { uid: 65534, gid: 65534 };

class Postgres extends Throwaway {
  constructor(launch, place, { url, query }) {
    super(launch, place);
    this.url = url;
    /** Runs one statement, and returns its rows. */
    this.query = query;
  }

  /** After `kill -9` the server would leave its shared memory behind. */
  async kill() {
    if (this.running) process.kill(this.pid, 'SIGQUIT');
    await this.exited;
  }
}

/** A throw-away PostgreSQL, for tests of an app that has no MySQL. */
export async function startPostgres() {
  const { Client } = await import('pg');
  const place = await claimPlace('postgres');
  const user = process.getuid() === 0 ? NOBODY : {};
  const password = generateSecret();
  const [data, passwordFile] = ['data', 'password'].map((name) => path.join(place.dir, name));
  await writeFile(passwordFile, password);
  if (user.uid) await chown(place.dir, user.uid, user.gid);
  const initdb = requireProgram('initdb');
  await promisify(execFile)(
    initdb,
    [
      '-D',
      data,
      '-U',
      'app',
      '-A',
      'scram-sha-256',
      '--pwfile',
      passwordFile,
      '--no-sync',
      '--no-locale',
    ],
    { ...user, cwd: place.dir },
  );

  const url = `postgres://app:${encodeURIComponent(password)}@${LOOPBACK}:${place.port}/postgres`;
  async function query(sql, parameters) {
    const client = new Client(url);
    await client.connect();
    return (await client.query(sql, parameters).finally(() => client.end())).rows;
  }
  const launch = {
    name: 'PostgreSQL',
    command: path.join(path.dirname(initdb), 'postgres'),
    args: ['-D', data, '-h', LOOPBACK, '-p', String(place.port), '-k', '', '-c', 'fsync=off'],
    cwd: place.dir,
    user,
    isReady: () => query('SELECT 1').then(Boolean, () => false),
  };
  return new Postgres(launch, place, { url, query }).open();
}
