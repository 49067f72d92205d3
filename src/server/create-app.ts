import type { ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyInstance } from 'fastify';
import { AppModule } from '../app.module.js';
import { FastPaths, HttpAdapter, type PassiveInterceptor } from '../common/http/index.js';
import type { Config } from '../config.js';
import { serveOpenApi } from './openapi/serve-openapi.js';

export interface Extensions {
  /** Your own modules, served beside Breakwater's. */
  readonly imports?: ModuleMetadata['imports'];
  /**
   * Runs before the app is initialised, to enable CORS, register Fastify plugins or add global
   * guards, interceptors, pipes and filters. It may be async.
   */
  readonly configure?: (app: NestFastifyApplication) => unknown;
  /**
   * The global interceptors that only watch, as for tracing or error reports. They leave the fast
   * paths on: they run around every call of a handler, but not for a ready-made answer.
   */
  readonly passiveInterceptors?: readonly PassiveInterceptor[];
}

/** Creates the whole API, ready for `init()` or `listen()`. */
export async function createApp(
  config: Config,
  { imports, configure, passiveInterceptors = [] }: Extensions = {},
): Promise<NestFastifyApplication> {
  const adapter = new HttpAdapter({
    corsOrigins: config.CORS_ORIGINS,
    trustProxy: config.TRUST_PROXY,
  });
  const app = await NestFactory.create<NestFastifyApplication>(
    AppModule.forRoot(config, imports),
    adapter,
    {
      abortOnError: false,
      bodyParser: false,
    },
  );
  serveOpenApi(app);
  adapter.instrument(app);
  app.get(FastPaths).declarePassive(passiveInterceptors);
  try {
    await configure?.(app);
    // Fastify loads plugins lazily, and one that loads after the routes misses its `onRoute` calls.
    await adapter.getInstance<FastifyInstance>().after();
  } catch (error) {
    // The caller never receives the app, so it could not close the app's connections.
    await app.close();
    throw error;
  }
  return app;
}
