import { type INestApplicationContext, Module, type ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { TypeOrmModule } from '@nestjs/typeorm';
import { temporaryFolder } from '../../scripts/harness/index.js';
import { BreakwaterModule, type BreakwaterOptions } from '../../src/index.js';

export interface AppOptions extends ModuleMetadata {
  mysql: { url: string };
  redis: { url: string };
  entities?: any[];
  breakwater?: Partial<BreakwaterOptions>;
  typeorm?: object;
}

/** The root module of an app that installs Breakwater for its decorators. */
export async function hostModule({
  mysql,
  redis,
  entities = [],
  breakwater,
  typeorm,
  imports = [],
  ...metadata
}: AppOptions) {
  const dataDir = breakwater?.dataDir ?? (await temporaryFolder('data')).dir;

  @Module({
    imports: [
      TypeOrmModule.forRoot({
        type: 'mysql',
        url: mysql.url,
        entities,
        retryAttempts: 1,
        extra: { allowPublicKeyRetrieval: true },
        ...typeorm,
      }),
      TypeOrmModule.forFeature(entities),
      BreakwaterModule.forRoot({ redisUrl: redis.url, dataDir, ...breakwater }),
      ...imports,
    ],
    ...metadata,
  })
  class HostModule {}
  return HostModule;
}

/** Such an app in this process, with no HTTP. Close it with `app.close()`. */
export async function startApp(options: AppOptions): Promise<INestApplicationContext> {
  return NestFactory.createApplicationContext(await hostModule(options), {
    logger: false,
    abortOnError: false,
  });
}
