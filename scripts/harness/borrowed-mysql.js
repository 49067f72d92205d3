import { ADMIN_USER, APP_USER, DATABASE } from '../servers/mysql.js';
import { LOOPBACK } from '../servers/ports.js';
import { generateSecret } from '../servers/secrets.js';
import { until } from './async.js';
import { Mysql } from './mysql.js';

/** Variables that the server changes by itself. */
const VOLATILE = /gtid|^timestamp$/;
const NO_SUCH_THREAD = 1094;

/** A running server that another process owns, for one borrower at a time. */
class BorrowedMysql extends Mysql {
  #settings;

  /** Removes all that the last borrower left, even if it never called `stop()`. */
  async open() {
    const connection = await this.connect();
    try {
      // First, so that an app which the last borrower left running cannot connect again.
      await connection.query('ALTER USER ?@? IDENTIFIED BY ?', [
        APP_USER,
        LOOPBACK,
        this.passwords.app,
      ]);
      await until(async () => (await killOtherSessions(connection)) === 0);
      const [databases] = await connection.query('SHOW DATABASES LIKE ?', [`${DATABASE}%`]);
      for (const name of databases.flatMap(Object.values)) {
        await connection.query('DROP DATABASE ??', [name]);
      }
      await connection.query('CREATE DATABASE ??', [DATABASE]);
    } finally {
      await connection.end();
    }
    this.#settings = await this.#readSettings();
    return this;
  }

  /** Leaves the server running. Rejects if a global variable was left changed, and restores it. */
  async stop() {
    try {
      const now = await this.#readSettings();
      const changed = [...this.#settings].filter(([name, value]) => now.get(name) !== value);
      for (const [name, value] of changed) {
        await this.query('SET GLOBAL ?? = ?', [
          name,
          /^[\d.]+$/.test(value) ? Number(value) : value,
        ]);
      }
      if (changed.length > 0) refuse(`change ${changed.map(([name]) => name).join(', ')} on`);
    } finally {
      await this.disconnect();
    }
  }

  start = async () => refuse('start');
  kill = async () => refuse('kill');
  terminate = async () => refuse('terminate');
  freeze = async () => refuse('freeze');

  async #readSettings() {
    const rows = await this.query('SHOW GLOBAL VARIABLES');
    return new Map(rows.map(Object.values).filter(([name]) => !VOLATILE.test(name)));
  }
}

/**
 * The server that `startMysql()` gave to another process, with an empty database and no sessions.
 * @param {Pick<Mysql, 'port' | 'passwords' | 'isMariadb'>} server
 * @returns {Promise<Mysql>}
 */
export function borrowMysql({ port, passwords: { admin }, isMariadb }) {
  const passwords = { admin, app: generateSecret() };
  return new BorrowedMysql({ name: 'The shared MySQL' }, { port }, { passwords, isMariadb }).open();
}

/** Returns how many sessions it found. One that is killed stays listed until it has rolled back. */
async function killOtherSessions(connection) {
  const [sessions] = await connection.query(
    'SELECT id AS id FROM information_schema.processlist WHERE user IN (?) AND id <> CONNECTION_ID()',
    [[APP_USER, ADMIN_USER]],
  );
  for (const { id } of sessions) {
    await connection.query('KILL ?', [id]).catch((error) => {
      if (error.errno !== NO_SUCH_THREAD) throw error;
    });
  }
  return sessions.length;
}

function refuse(action) {
  throw new Error(`A test may not ${action} a shared MySQL. Leave out sharedMysql in this file.`);
}
