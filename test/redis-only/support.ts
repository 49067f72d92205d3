import { Module, type ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { BreakwaterModule, type BreakwaterOptions } from '../../src/index.js';

export function startModule(metadata: ModuleMetadata) {
  @Module(metadata)
  class HostModule {}
  return NestFactory.createApplicationContext(HostModule, { logger: false, abortOnError: false });
}

/** An app in this process with `dataSource: false`. */
export function startOnRedis(
  redis: { url: string },
  { imports = [], ...metadata }: ModuleMetadata = {},
  options: Partial<BreakwaterOptions> = {},
) {
  const breakwater = BreakwaterModule.forRoot({
    redisUrl: redis.url,
    dataSource: false,
    ...options,
  });
  return startModule({ imports: [breakwater, ...imports], ...metadata });
}
