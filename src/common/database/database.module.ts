import { Module } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { DataSource } from 'typeorm';
import { Shutdown } from '../lifecycle/index.js';
import { Loads } from '../resilience/index.js';
import { checkServer } from './check-server.js';
import { Database } from './database.js';
import { Lanes } from './lanes.js';
import { migrate, Migrations, migrationsOf } from './migrations.js';
import { CreateReplicaBeat1798675200000 } from './migrations/create-replica-beat.js';
import { onceReachable } from './once-reachable.js';
import { Replicas } from './replicas.js';
import { testTransactions } from './self-test.js';
import { Transactions } from './transactions.js';

@Migrations(CreateReplicaBeat1798675200000)
@Module({
  providers: [
    Lanes,
    Replicas,
    Transactions,
    {
      // A factory, so that the tables exist before any lifecycle hook runs.
      provide: Database,
      inject: [ModulesContainer, Shutdown, DataSource, Transactions, Lanes, Replicas, Loads],
      async useFactory(
        modules: ModulesContainer,
        shutdown: Shutdown,
        ...parts: ConstructorParameters<typeof Database>
      ) {
        const types = [...modules.values()].map(({ metatype }) => metatype);
        const [dataSource, transactions, { primaryBreaker }] = parts;
        closeLast(dataSource, shutdown);
        await onceReachable('Checking MySQL', async () => {
          await primaryBreaker.identifyServer();
          await checkServer(dataSource);
        });
        await onceReachable('Migrating', () => migrate(dataSource.options, migrationsOf(types)));
        const database = new Database(...parts);
        await onceReachable('Testing transactions', () =>
          transactions.withoutSubscribers(() => testTransactions(database, dataSource)),
        );
        return database;
      },
    },
  ],
  exports: [Database],
})
export class DatabaseModule {}

/** The order of the host's imports decides whether Nest shuts TypeORM down first, or us. */
function closeLast(dataSource: DataSource, shutdown: Shutdown): void {
  const destroy = dataSource.destroy.bind(dataSource);
  dataSource.destroy = async () => {
    if (!shutdown.signal.aborted) return destroy();
    await shutdown.onApplicationShutdown();
    // After a failed start it is closed already, and a host's own clean-up must not fail on that.
    if (dataSource.isInitialized) await destroy();
  };
}
