import { run, TSC } from '../package/projects.js';
import { ROOT, type useFleet } from '../support/index.js';

/** Returns the entry point. Files that may run at once each name a folder of their own. */
export function useCompiledExamples(folder: string, ...flags: string[]): string {
  const outDir = `${ROOT}/examples/dist/${folder}`;
  beforeAll(() => run([TSC, '--outDir', outDir, ...flags], `${ROOT}/examples`), 180_000);
  return `${outDir}/main.js`;
}

export async function expectFollowers(fleet: ReturnType<typeof useFleet>, { id }, followers) {
  const counts = { followers, following: 0 };
  const answers = await Promise.all(
    fleet.instances.map(({ api }) => api.get(`/v1/users/${id}/follow-counts`)),
  );
  expect(answers.map(({ body }) => body)).toEqual([counts, counts]);
  expect(
    await fleet.mysql.query('SELECT COUNT(*) AS n FROM follows WHERE followee_id = ?', [id]),
  ).toEqual([{ n: followers }]);
}
