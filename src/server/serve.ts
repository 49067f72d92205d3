import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { Logger } from '@nestjs/common';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { Shutdown, TimeLimits } from '../common/lifecycle/index.js';
import { thisWorker } from '../common/workers/index.js';
import { type Config, readConfig } from '../config.js';
import { awaitMysql } from './await-mysql.js';
import type { Extensions } from './create-app.js';
import type { Role } from './role.js';
import { runProcess } from './run-process.js';
import { answerWhileStarting } from './while-starting.js';
import { asWorker } from './workers/as-worker.js';
import { runPrimary } from './workers/primary.js';

/** A wave opens many connections at once. The kernel caps this at net.core.somaxconn. */
const LISTEN_BACKLOG = 8_192;
/** On a large machine, V8 would let garbage reach three times the live heap before collecting it. */
const HEAP_GROWTH = '--heap-growing-percent=25';
/**
 * Requests that wait for a batch look long-lived to V8, which would then allocate their objects in
 * the old generation. After such an object dies, it keeps everything that it refers to alive
 * through every minor garbage collection.
 */
const NO_PRETENURING = '--no-allocation-site-pretenuring';

const logger = new Logger('Breakwater');

/**
 * Runs the API as this process: reads the environment and `.env`, migrates, listens, and on
 * SIGTERM or SIGINT shuts down in order and exits.
 *
 * With `WORKERS` above 1, this process only supervises, and the promise never resolves in it. Each
 * worker runs your entry file again, so the code after `await serve()` runs once in each worker.
 *
 * @example
 * await serve({ imports: [FollowsModule], configure: (app) => app.register(helmet) });
 */
export function serve(extensions?: Extensions): Promise<void> {
  for (const flag of [HEAP_GROWTH, NO_PRETENURING]) setFlagsFromString(flag);
  return runProcess('start', readConfig, (config) => {
    if (thisWorker) return runApp(config, extensions, asWorker(thisWorker));
    return config.WORKERS > 1 ? runPrimary(config) : runApp(config, extensions, alone(config));
  });
}

function alone(config: Config): Role {
  return {
    start: (createApp) => answerWhileStarting(config, createApp),
    onListening: (url) => logger.log(`Listening on ${url}`),
  };
}

async function runApp(config: Config, extensions: Extensions | undefined, role: Role) {
  // Before the app listens, exiting at once is safe: no request has been accepted, and a migration
  // can run again. A handler is still needed, since a container's first process ignores unhandled
  // signals.
  let onSignal: () => unknown = () => process.exit(0);
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => void onSignal());

  // Imported late, since a primary has no need of the shop.
  const { createApp } = await import('./create-app.js');
  const app = await role.start(async () => {
    await awaitMysql(config.DATABASE_URL);
    return (await createApp(config, extensions)).init();
  });
  await app.listen({ host: config.HOST, port: config.PORT, backlog: LISTEN_BACKLOG });
  let stopping: Promise<void> | undefined;
  onSignal = () => (stopping ??= stop(app, config));
  role.onListening(await app.getUrl());
}

async function stop(app: NestFastifyApplication, config: Config): Promise<void> {
  logger.log('Shutting down');
  app.get(Shutdown).begin();
  // Time for a load balancer to see readiness fail.
  await sleep(config.SHUTDOWN_DELAY_SECONDS * 1000);
  // A client that stops sending, or stops reading a download, would hold up the flush for ever.
  setTimeout(() => app.getHttpServer().closeAllConnections(), app.get(TimeLimits).lastRequestMs);
  await app.close();
  process.exit(0);
}
