import { whole } from '../report/targets.js';
import { BREAKWATER } from '../rig.js';
import { ON_SALE } from '../seed.js';
import { percentile } from '../statistics.js';

const FLEETS = [1, 4];

/** What a write pays so that no instance answers with the older value once it has returned. */
export async function fresh(rig, { rounds, seconds, warmUp, progress }) {
  const rows = [];
  for (const size of FLEETS) {
    const row = await withFleet(rig, size, async (fleet) => {
      await writeAndRead(fleet, warmUp);
      const times = await writeAndRead(fleet, rounds * seconds);
      return {
        Instances: String(size),
        Writes: whole(times.length),
        'p50 (ms)': percentile(times, 50).toFixed(1),
        'p99 (ms)': percentile(times, 99).toFixed(1),
      };
    });
    rows.push(row);
    progress(`With ${size}: ${row['p50 (ms)']} ms a write`);
  }
  return { tables: [rows], caption: `${rounds * seconds} s of writes, one at a time.` };
}

function withFleet(rig, size, work, fleet = []) {
  if (fleet.length === size) return work(fleet);
  return rig.with(BREAKWATER, (instance) => withFleet(rig, size, work, [...fleet, instance]));
}

/** Gives the time of each write. The reads put the product back into every instance's memory. */
async function writeAndRead(fleet, seconds) {
  const times = [];
  const end = performance.now() + seconds * 1000;
  while (performance.now() < end) {
    const start = performance.now();
    const body = { name: `Lantern ${start}` };
    await fleet[0].api.admin.patch(`/v1/admin/products/${ON_SALE}`, { body });
    times.push(performance.now() - start);
    const answers = await Promise.all(fleet.map(({ api }) => api.get(`/v1/products/${ON_SALE}`)));
    if (answers.some((answer) => answer.body.name !== body.name)) {
      throw new Error('An instance answered without the name that was just written.');
    }
  }
  return times;
}
