import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { Logger } from '@nestjs/common';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { Shutdown, TimeLimits } from '../common/lifecycle/index.js';
import { type Config, readConfig } from '../config.js';
import { awaitMysql } from './await-mysql.js';
import { createApp, type Extensions } from './create-app.js';
import { runProcess } from './run-process.js';
import { answerWhileStarting } from './while-starting.js';

/** A wave opens many connections at once. The kernel caps this at net.core.somaxconn. */
const LISTEN_BACKLOG = 8_192;
/** On a large machine, V8 would let garbage reach three times the live heap before collecting it. */
const HEAP_GROWTH = '--heap-growing-percent=50';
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
 * @example
 * await serve({ imports: [FollowsModule], configure: (app) => app.register(helmet) });
 */
export function serve(extensions?: Extensions): Promise<void> {
  for (const flag of [HEAP_GROWTH, NO_PRETENURING]) setFlagsFromString(flag);
  return runProcess('start', readConfig, async (config) => {
    // Before the app listens, exiting at once is safe: no request has been accepted, and a
    // migration can run again. A handler is still needed, since a container's first process ignores
    // unhandled signals.
    let onSignal: () => unknown = () => process.exit(0);
    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => void onSignal());

    const app = await answerWhileStarting(config, async () => {
      await awaitMysql(config.DATABASE_URL);
      return (await createApp(config, extensions)).init();
    });
    await app.listen({ host: config.HOST, port: config.PORT, backlog: LISTEN_BACKLOG });
    let stopping: Promise<void> | undefined;
    onSignal = () => (stopping ??= stop(app, config));
    logger.log(`Listening on ${await app.getUrl()}`);
  });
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
