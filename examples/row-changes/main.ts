import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { TypeOrmModule } from '@nestjs/typeorm';
import { BreakwaterModule } from 'breakwater';
import { Article, ArticlesController, ArticlesService } from './articles.js';
import { RowChangesConsumer, rowChangesQueue } from './row-changes.consumer.js';
import { StatusController } from './status.controller.js';

function required(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`Set ${name}.`);
  return value;
}

@Module({
  imports: [
    TypeOrmModule.forRoot({ type: 'mysql', url: required('DATABASE_URL'), entities: [Article] }),
    TypeOrmModule.forFeature([Article]),
    BreakwaterModule.forRoot({ redisUrl: required('REDIS_URL'), binlog: false }),
  ],
  controllers: [ArticlesController, RowChangesConsumer, StatusController],
  providers: [ArticlesService],
})
class AppModule {}

const app = await NestFactory.create(AppModule, new FastifyAdapter());
app.enableShutdownHooks();
app.connectMicroservice(rowChangesQueue(required('AMQP_URL')));
// Breakwater learns the caches and their tables here, so this comes before the first message.
await app.init();
await app.startAllMicroservices();
await app.listen(process.env.PORT ?? 3000, process.env.HOST ?? '127.0.0.1');
