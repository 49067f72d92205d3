import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { ADMIN_TOKEN, ROOT, temporaryFolder, useFleet } from '../support/index.js';

const ORDERS_TOKEN = 'the-token-of-a-payment-worker-or-warehouse';
const fleet = useFleet({
  sharedMysql: true,
  instances: 1,
  env: { ORDERS_TOKEN, RATE_LIMIT: 'on' },
});

it('gives the answers that docs/running-a-sale.md shows, when its commands are run in order', async () => {
  const page = await readFile(path.join(ROOT, 'docs/running-a-sale.md'), 'utf8');
  const steps = [...page.matchAll(/```sh\n([^]*?)```(?:\s*```json\n([^]*?)```)?/g)];
  const script = steps.map(([, commands]) => `${commands}\nprintf '\\0'`).join('\n');
  const { dir, remove } = await temporaryFolder();

  const { stdout } = await promisify(execFile)('bash', ['-euo', 'pipefail', '-c', script], {
    cwd: dir,
    env: { PATH: process.env.PATH, API: fleet.a.url, ADMIN_TOKEN, ORDERS_TOKEN },
  });
  const answers = stdout.split('\0').slice(0, -1);
  expect(answers.map((answer) => answer && JSON.parse(answer))).toMatchObject(
    steps.map(([, , shown]) => (shown ? JSON.parse(shown) : '')),
  );
  expect(await readFile(path.join(dir, 'orders.csv'), 'utf8')).toContain('ada@example.com');
  await remove();
});
