import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { ROOT } from '../root.js';

/** Saves what a failed seed leaves to go on, since timing may keep it from failing twice. */
export async function saveEvidence(seed, { members, mysql, redis }, outcome) {
  const dir = path.join(ROOT, '.breakwater', 'drill', `seed-${seed}`);
  const withLists = (_, value) => (value instanceof Set ? [...value] : value);
  // Times in the record are milliseconds after this moment, and the logs have the time of day.
  const timeOrigin = new Date(performance.timeOrigin);
  const files = [
    ['record.json', JSON.stringify({ timeOrigin, ...outcome }, withLists)],
    ['mysql.log', mysql.logs],
    ['redis.log', redis.logs],
    ...members.map(({ instance }, index) => [`instance-${index + 1}.log`, instance.logs]),
  ];
  await mkdir(dir, { recursive: true });
  await Promise.all(files.map(([name, text]) => writeFile(path.join(dir, name), text)));
  return path.relative(process.cwd(), dir);
}
