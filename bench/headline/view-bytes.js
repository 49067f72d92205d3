import { under, whole } from '../report/targets.js';
import { runProgram } from '../run-program.js';

/** With this many, a product's sketch of visitors has its full size. */
const VISITORS = 2_500;
const VIEWS_PER_CHECKPOINT = 3;
const TITLE = 'Binlog bytes for a view of a popular product';

/** One run is enough, since bytes do not depend on the machine's speed. */
export async function measureViewBytes(rig, { popular = 50, checkpoints = 600, progress }) {
  const args = [popular, VISITORS, VIEWS_PER_CHECKPOINT, checkpoints];
  const bytes = await runProgram(rig, 'view-counter.js', args);
  progress(`${TITLE}: ${whole(bytes)}`);
  return {
    targets: [under(TITLE, bytes, { must: 240, aim: 50, format: whole })],
    tables: [[{ Cost: TITLE, Breakwater: whole(bytes) }]],
  };
}
