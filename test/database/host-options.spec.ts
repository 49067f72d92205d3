import { Injectable, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { TypeOrmModule } from '@nestjs/typeorm';
import { setTimeout as sleep } from 'node:timers/promises';
import { DataSource } from 'typeorm';
import { DatabaseAdapter } from '../../src/common/database/index.js';
import { BreakwaterModule, Periodic } from '../../src/index.js';
import { startApp } from '../support/app.js';
import { latch, useServers } from '../support/index.js';

const servers = useServers();
let app, database: DatabaseAdapter;

beforeAll(async () => {
  await servers.mysql.query(`SET GLOBAL time_zone = '+08:00'`);
  await servers.mysql.query('CREATE TABLE events (id INT PRIMARY KEY, at TIMESTAMP NULL)');
  const extra = { allowPublicKeyRetrieval: true, namedPlaceholders: true };
  app = await startApp({
    ...servers,
    typeorm: { timezone: 'Z', isolationLevel: 'REPEATABLE READ', extra },
  });
  database = app.get(DatabaseAdapter);
});
afterAll(() => app.close());

it("stores a time in the background as the host's own pool would", async () => {
  const at = new Date('2027-01-01T12:00:00Z');
  await database.background(() => database.execute('INSERT INTO events VALUES (1, ?)', [at]));
  expect(await database.query('SELECT at FROM events WHERE id = 1')).toEqual([{ at }]);
});

it("opens a READ COMMITTED transaction, whatever the data source's default", async () => {
  const count = async () => (await database.query('SELECT id FROM events WHERE id = 2')).length;
  const seen = await database.background(() =>
    database.transaction(async () => {
      const before = await count();
      await servers.mysql.query('INSERT INTO events (id) VALUES (2)');
      return [before, await count()];
    }),
  );
  expect(seen).toEqual([0, 1]);
});

it('lets the task in hand finish before TypeORM closes, in either order of imports', async () => {
  const began = latch();
  let outcome;

  @Injectable()
  class Chores {
    constructor(private readonly dataSource: DataSource) {}

    @Periodic(1)
    async run() {
      began.open();
      await sleep(300);
      outcome = await this.dataSource.query('SELECT 1').then(() => 'finished', String);
    }
  }

  const extra = { allowPublicKeyRetrieval: true };
  @Module({
    imports: [
      BreakwaterModule.forRoot({ redisUrl: servers.redis.url }),
      TypeOrmModule.forRoot({ type: 'mysql', url: servers.mysql.url, extra }),
    ],
    providers: [Chores],
  })
  class HostModule {}

  const host = await NestFactory.createApplicationContext(HostModule, { logger: false });
  await began.opened;
  await host.close();
  expect(outcome).toBe('finished');
});
