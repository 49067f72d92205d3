import { LRUCache } from 'lru-cache';
import { TinyLfu } from '../../dist/common/cache/local/tiny-lfu.js';
import { percent, whole } from '../report/targets.js';
import { hitRatio, skewedKeys, withScans } from '../traffic.js';

const CAPACITY = 10_000;
const TRAFFIC = { keys: 1_000_000, reads: 2_000_000, skew: 1 };
const SCANS = {
  'No scans': undefined,
  'A scan of 20,000 after every 100,000 reads': { every: 100_000, length: 20_000 },
  'A crawler: one new key after every read': { every: 1, length: 1 },
};

/** L1's own store beside a plain LRU of the same size, on the same keys. */
export async function hitRatios() {
  const keys = skewedKeys(TRAFFIC);
  const rows = Object.entries(SCANS).map(([title, scans]) => {
    const ratioOf = (store) => percent(hitRatio(store, withScans(keys, scans)));
    return {
      Traffic: title,
      L1: ratioOf(new TinyLfu(CAPACITY)),
      'Plain LRU': ratioOf(new LRUCache({ max: CAPACITY })),
    };
  });
  const caption = `${whole(TRAFFIC.reads)} reads of ${whole(TRAFFIC.keys)} keys (Zipf, s = ${TRAFFIC.skew}), with room for ${whole(CAPACITY)}.`;
  return { tables: [rows], caption };
}
