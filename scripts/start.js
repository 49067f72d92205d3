// `npm start`: sets up whatever is missing, then serves. All that it imports must load before
// `npm ci` has run, so it uses only Node's built-ins. An argument names another entry point.
import path from 'node:path';
import { createApi, isReady } from './harness/api.js';
import { ROOT } from './root.js';
import { Daemon } from './servers/daemon.js';
import { reportingErrors } from './setup/command.js';
import { prepareProject } from './setup/project.js';
import { ensureTools, MYSQL, REDIS } from './setup/system-packages.js';
import { folderFor, startPrivateMysql, startPrivateRedis } from './start/private-servers.js';
import { checkAddress, readSettings } from './start/settings.js';
import { openState, saveState } from './start/state.js';
import { supervise } from './start/supervise.js';
import { addSamples, welcome } from './start/welcome.js';

process.chdir(ROOT);

await reportingErrors(async () => {
  const state = await openState();
  prepareProject(ROOT);
  const settings = await readSettings();
  const { DATABASE_URL, REDIS_URL, ADMIN_TOKEN, DATA_DIR } = settings;
  const url = await checkAddress(settings);

  await ensureTools([...(DATABASE_URL ? [] : [MYSQL]), ...(REDIS_URL ? [] : [REDIS])], {
    otherwise:
      'Or name servers of your own in DATABASE_URL and REDIS_URL, or run: docker compose up',
  });

  console.log('Starting…');
  const folder = folderFor(DATABASE_URL);
  const [mysql, redis] = await Promise.all([
    DATABASE_URL ? undefined : startPrivateMysql(state),
    REDIS_URL ? undefined : startPrivateRedis(state, folder),
  ]);
  const env = {
    ...settings,
    DATABASE_URL: DATABASE_URL || mysql.url,
    REDIS_URL: REDIS_URL || redis.url,
    ADMIN_TOKEN: ADMIN_TOKEN || state.adminToken,
    DATA_DIR: DATA_DIR || path.join(folder, 'data'),
  };
  const api = createApi(url, { adminToken: env.ADMIN_TOKEN });
  const app = new Daemon({
    name: 'Breakwater',
    command: process.execPath,
    args: [process.argv[2] ?? 'dist/main.js'],
    env,
    output: 'inherit',
    isReady: () => isReady(api),
  });

  const servers = [mysql, redis].flatMap((server) => server?.daemon ?? []);
  const exitCode = await supervise(app, servers, async () => {
    if (mysql && !state.hasSamples) {
      await addSamples(api);
      saveState({ ...state, hasSamples: true });
    }
    api.close();
    const adminToken = ADMIN_TOKEN ? undefined : state.adminToken;
    console.log(welcome({ url, adminToken, mysqlUrl: mysql?.url, redisUrl: redis?.url }));
  });
  process.exit(exitCode);
});
