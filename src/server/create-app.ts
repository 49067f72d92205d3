import type { ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { AppModule } from '../app.module.js';
import { HttpAdapter } from '../common/http/index.js';
import type { Config } from '../config.js';
import { serveOpenApi } from './openapi.js';

export interface Extensions {
  /** A shop's own modules, served beside Breakwater's. */
  readonly imports?: ModuleMetadata['imports'];
}

/** The whole API, migrated and ready for `listen()`. */
export async function createApp(
  config: Config,
  { imports }: Extensions = {},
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
  return app;
}
