import { setTimeout as sleep } from 'node:timers/promises';
import { createConnection } from 'mysql2/promise';
import { parseDatabaseUrl } from '../common/database/index.js';
import { describeError, Outage } from '../common/observability/index.js';
import { ConfigError } from '../config.js';

/**
 * MySQL's errors for no access to the database, a wrong password, no such database, and a refusal
 * by the account's authentication plugin.
 */
const WAITING_CANNOT_HELP = new Set([1044, 1045, 1049, 1698]);

/** Waits until MySQL is reachable, since nothing can be served before the migrations have run. */
export async function awaitMysql(url: string): Promise<void> {
  const { username: user, ...address } = parseDatabaseUrl(url);
  const outage = new Outage(`mysql at ${address.host}:${address.port}`);
  for (;;) {
    try {
      const connection = await createConnection({ ...address, user, connectTimeout: 2_000 });
      await connection.end();
      return outage.end();
    } catch (error) {
      const { code, errno } = error as { code: string; errno: number };
      if (code === 'PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED') {
        throw new ConfigError(
          'This MySQL wants a secure sign-in. End DATABASE_URL with ?ssl=true or, on a network ' +
            'that you trust, with ?allowPublicKeyRetrieval=true.',
        );
      }
      if (WAITING_CANNOT_HELP.has(errno)) {
        throw new ConfigError(`MySQL refused DATABASE_URL: ${describeError(error)}`);
      }
      outage.begin(error);
      await sleep(250);
    }
  }
}
