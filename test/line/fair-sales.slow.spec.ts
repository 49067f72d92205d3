import { expectAnswersOf } from '../docs/commands.js';
import { ADMIN_TOKEN, temporaryFolder, useFleet } from '../support/index.js';

const fleet = useFleet({ sharedMysql: true, instances: 1, env: { RATE_LIMIT: 'on' } });

it('gives the answers that docs/fair-sales.md shows, when its commands are run in order', async () => {
  const { dir, remove } = await temporaryFolder();
  await expectAnswersOf('docs/fair-sales.md', dir, { API: fleet.a.url, ADMIN_TOKEN }).finally(
    remove,
  );
});
