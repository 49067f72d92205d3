import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT, until } from '../scripts/harness/index.js';

export const PROBE = pathToFileURL(path.join(ROOT, 'bench/contenders/probe.js')).href;

/**
 * Asks a process that was started with `--import` of {@link PROBE}.
 * @returns {Promise<{ cpuMicroseconds: number, megabytes: number, peakMegabytes: number }>}
 */
export function usageOf({ dir, pid }) {
  const askedAt = Date.now();
  process.kill(pid, 'SIGUSR2');
  const read = async () => {
    const usage = JSON.parse(await readFile(path.join(dir, 'usage.json'), 'utf8'));
    return usage.at >= askedAt && usage;
  };
  return until(read, { interval: 10 });
}

/** What each success of a run cost, from `Rig.spent` before and after it. */
export function costsOf({ succeeded }, before, after) {
  const each = (name) => (after[name] - before[name]) / succeeded;
  return {
    megabytes: after.megabytes,
    peakMegabytes: after.peakMegabytes,
    cpuMicroseconds: each('cpuMicroseconds'),
    statements: each('statements'),
    commands: each('commands'),
  };
}
