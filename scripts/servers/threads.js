import { readdirSync, readFileSync } from 'node:fs';

/** Whether any thread of a process can still run, as Linux tells it. */
export function hasRunningThread(pid) {
  return readdirSync(`/proc/${pid}/task`).some((thread) => {
    try {
      return !/^State:\s+[TZ]/m.test(readFileSync(`/proc/${pid}/task/${thread}/status`, 'utf8'));
    } catch (error) {
      // It ended after it was listed.
      if (error.code === 'ENOENT' || error.code === 'ESRCH') return false;
      throw error;
    }
  });
}
