import { type DynamicModule, Module } from '@nestjs/common';
import { getDataSourceToken } from '@nestjs/typeorm';
import type { DataSource } from 'typeorm';
import { Database, DatabaseAdapter, type PatternTables, publicPartOf } from '../database/index.js';
import { EntityClasses } from '../encoding/index.js';
import { DEFAULT_KEY_PREFIX } from '../lifecycle/index.js';
import { TransactionContext } from '../transactions/index.js';
import { checkDataSource, DATA_SOURCE } from './data-source.js';
import { PoolRouter } from './pools/pool-router.js';
import { Replicas } from './pools/replicas.js';
import { PATTERN_TABLES, Schema } from './schema.js';
import { Startup } from './startup.js';
import { StatementWatcher } from './transactions/statement-watcher.js';
import { TransactionManager } from './transactions/transaction-manager.js';
import { TypeOrmTransactions } from './transactions/typeorm-transactions.js';
import { TypeOrmAdapter } from './typeorm-adapter.js';

/** Connects the patterns to one of the app's TypeORM data sources. */
@Module({
  providers: [
    PoolRouter,
    Replicas,
    Schema,
    Startup,
    StatementWatcher,
    TransactionManager,
    TypeOrmAdapter,
    { provide: TransactionContext, useClass: TypeOrmTransactions },
    // A factory, so that the tables exist before any lifecycle hook runs.
    {
      provide: DatabaseAdapter,
      inject: [Startup],
      useFactory: (startup: Startup) => startup.run(),
    },
    { provide: Database, inject: [DatabaseAdapter], useFactory: publicPartOf },
    {
      provide: DEFAULT_KEY_PREFIX,
      inject: [DATA_SOURCE],
      useFactory: ({ driver }: DataSource) => driver.database,
    },
    { provide: EntityClasses, inject: [DATA_SOURCE], useFactory: entityClassesOf },
  ],
  exports: [Database, DatabaseAdapter, DEFAULT_KEY_PREFIX, EntityClasses, TransactionContext],
})
export class TypeOrmAdapterModule {
  /** @param patterns The tables of each pattern, of which those that are in use are created. */
  static on(name: string, patterns: readonly PatternTables[]): DynamicModule {
    return {
      module: TypeOrmAdapterModule,
      global: true,
      providers: [
        { provide: PATTERN_TABLES, useValue: patterns },
        {
          provide: DATA_SOURCE,
          inject: [{ token: getDataSourceToken(name), optional: true }],
          useFactory: (found: DataSource | undefined) => checkDataSource(name, found),
        },
      ],
    };
  }
}

function entityClassesOf({ entityMetadatas }: DataSource): EntityClasses {
  return new EntityClasses(
    entityMetadatas.flatMap(({ target }) => (typeof target === 'function' ? [target] : [])),
  );
}
