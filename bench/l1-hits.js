import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { ROOT, temporaryFolder } from '../scripts/harness/index.js';
import { atLeast, whole } from './report/targets.js';
import { BREAKWATER } from './rig.js';
import { median } from './statistics.js';

const READER = path.join(ROOT, 'bench/contenders/l1-reader.js');
const PEERS = ['cache-manager', 'bentocache'];

export const L1_HITS = 'Awaited L1 hits';

/** Each library runs in a process of its own, so that none pays for another's async hooks. */
export async function measureL1Hits({ mysql, redis }, { rounds, seconds, progress }) {
  const { dir, remove } = await temporaryFolder('data');
  const env = { DATABASE_URL: mysql.url, REDIS_URL: redis.url, DATA_DIR: dir };
  const rates = {};
  for (const library of [BREAKWATER, ...PEERS]) {
    const runs = [];
    while (runs.length < rounds) {
      // With no network to average out, a short run is steady enough.
      const args = [READER, library, String(seconds / 4)];
      runs.push(Number((await promisify(execFile)(process.execPath, args, { env })).stdout));
    }
    rates[library] = median(runs);
    progress(`${library}, ${L1_HITS}: ${whole(rates[library])} a second`);
  }
  await remove();
  const ratio = rates[BREAKWATER] / Math.max(...PEERS.map((peer) => rates[peer]));
  return { rates, target: atLeast(`${L1_HITS} ÷ the best peer`, ratio, { must: 5, aim: 20 }) };
}
