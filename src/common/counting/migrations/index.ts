import { IDENTITY_TABLES, PatternTables } from '../../database/index.js';
import { CreateCounterRemovals1798761600122 } from './create-counter-removals.js';
import { CreateCounters1798675200040 } from './create-counters.js';
import { CreateVisitorJournal1798761600220 } from './create-visitor-journal.js';

/** For counters and for presences. */
export const COUNTER_TABLES = new PatternTables(
  [
    CreateCounters1798675200040,
    CreateCounterRemovals1798761600122,
    CreateVisitorJournal1798761600220,
  ],
  IDENTITY_TABLES,
);
