import { CreateReplicaBeat1798675200000 } from './create-replica-beat.js';
import { PatternTables } from '../pattern-tables.js';

/** The heartbeat that shows how far each of the module's `replicaUrls` is behind. */
export const REPLICA_TABLES = new PatternTables([CreateReplicaBeat1798675200000]);
