import { fork } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import {
  ROOT,
  startAll,
  startMysql,
  startRedis,
  stopAll,
  temporaryFolder,
} from '../scripts/harness/index.js';

const APP = path.join(ROOT, 'bench/contenders/tagged-app.js');

/** Runs `work` on new servers, which hold no other measurement's entries or evictions. */
export async function withServers(rig, work) {
  const servers = (await startAll([startMysql(), startRedis()])).map((one) => rig.own(one));
  try {
    return await work({ mysql: servers[0], redis: servers[1] });
  } finally {
    await stopAll(servers);
  }
}

/** Starts a role of `tagged-app.js`, and gives `work` a function that calls that role's methods. */
export async function withApp(rig, { mysql, redis }, [role, size = 0], work) {
  const { dir, remove } = await temporaryFolder('data');
  const env = { DATABASE_URL: mysql.url, REDIS_URL: redis.url, DATA_DIR: dir };
  const child = fork(APP, [role, String(size)], { env, execArgv: ['--expose-gc'] });
  const exited = once(child, 'exit');
  const stop = () => (child.kill('SIGKILL'), exited.then(remove));
  rig.own({ stop });
  const failed = exited.then(() => Promise.reject(new Error(`The ${role} has ended early.`)));
  const reply = async () => (await Promise.race([once(child, 'message'), failed]))[0].result;
  try {
    await reply();
    return await work((...call) => (child.send(call), reply()));
  } finally {
    await stop();
  }
}
