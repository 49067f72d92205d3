import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { TypeOrmModule } from '@nestjs/typeorm';
import { BreakwaterModule } from '../../dist/index.js';

/** An app with Breakwater on its default settings, and no HTTP. */
export function startHost(...providers) {
  const { DATABASE_URL: url, REDIS_URL: redisUrl, DATA_DIR: dataDir } = process.env;
  class Host {}
  Module({
    imports: [
      TypeOrmModule.forRoot({ type: 'mysql', url, extra: { allowPublicKeyRetrieval: true } }),
      BreakwaterModule.forRoot({ redisUrl, dataDir }),
    ],
    providers,
  })(Host);
  return NestFactory.createApplicationContext(Host, { logger: ['error', 'warn'] });
}
