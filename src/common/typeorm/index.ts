// Every patch and private API of TypeORM, mysql2 and the binlog client is in this folder.
export { migrate } from './migrate.js';
export { TypeOrmAdapterModule } from './typeorm-adapter.module.js';
