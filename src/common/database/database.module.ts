import { Module } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { DataSource } from 'typeorm';
import { Database } from './database.js';
import { Lanes } from './lanes.js';
import { migrate, Migrations, migrationsOf } from './migrations.js';
import { CreateReplicaBeat1798675200000 } from './migrations/create-replica-beat.js';
import { onceReachable } from './once-reachable.js';
import { Replicas } from './replicas.js';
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
      inject: [ModulesContainer, DataSource, Transactions, Lanes, Replicas],
      async useFactory(
        modules: ModulesContainer,
        ...parts: ConstructorParameters<typeof Database>
      ) {
        const types = [...modules.values()].map(({ metatype }) => metatype);
        await onceReachable('Migrating', () => migrate(parts[0].options, migrationsOf(types)));
        return new Database(...parts);
      },
    },
  ],
  exports: [Database],
})
export class DatabaseModule {}
