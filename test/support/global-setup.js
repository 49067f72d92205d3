import { startAll, startMysql } from '../../scripts/harness/index.js';

/** Starts one MySQL for each Jest worker, for the files that ask for `sharedMysql`. */
export default async function startSharedMysql({ maxWorkers }) {
  const servers = await startAll(Array.from({ length: maxWorkers }, () => startMysql()));
  // Jest's way of handing something to the teardown.
  globalThis.sharedMysqlServers = servers;
  process.env.TEST_SHARED_MYSQL = JSON.stringify(
    servers.map(({ port, passwords, isMariadb }) => ({ port, passwords, isMariadb })),
  );
}
