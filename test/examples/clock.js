// Loaded before the example: its calendar reads the time from a file, so that a test can set it.
import { readFileSync } from 'node:fs';
import { Calendar } from 'breakwater';

Calendar.prototype.today = function () {
  return this.dayOf(new Date(readFileSync(process.env.CLOCK_FILE, 'utf8')));
};
