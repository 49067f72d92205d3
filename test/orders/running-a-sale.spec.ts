import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { expectAnswersOf } from '../docs/commands.js';
import { ADMIN_TOKEN, temporaryFolder, useFleet } from '../support/index.js';

const ORDERS_TOKEN = 'the-token-of-a-payment-worker-or-warehouse';
const fleet = useFleet({
  sharedMysql: true,
  instances: 1,
  env: { ORDERS_TOKEN, RATE_LIMIT: 'on' },
});

it('gives the answers that docs/running-a-sale.md shows, when its commands are run in order', async () => {
  const { dir, remove } = await temporaryFolder();
  await expectAnswersOf('docs/running-a-sale.md', dir, {
    API: fleet.a.url,
    ADMIN_TOKEN,
    ORDERS_TOKEN,
  });
  expect(await readFile(path.join(dir, 'orders.csv'), 'utf8')).toContain('ada@example.com');
  await remove();
});
