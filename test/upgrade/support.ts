import { Fixture } from '../../scripts/upgrade/fixture.js';
import { ask } from '../../scripts/upgrade/questions.js';
import {
  type Instance,
  type Mysql,
  type Redis,
  START_TIMEOUT_MS,
  startInstance,
  temporaryFolder,
} from '../support/index.js';

export const FIXTURES = Fixture.all();

/** A statement in every transaction in which 0.1.0 places or changes an order. */
export const APPEND_TO_FEED = `INSERT INTO order_change_batches (size, occurred_at, changes)
  VALUES (1, UTC_TIMESTAMP(3), '[]')`;
export const NO_DEFAULT = { code: 'ER_NO_DEFAULT_FOR_FIELD' };

/** Today's build, started on what a release stored. Read its fields inside tests and hooks. */
export function useUpgraded(
  fixture: Fixture,
  servers: { mysql: Mysql; redis: Redis },
  env?: Record<string, string>,
) {
  const upgraded = {} as { instance: Instance; api: Instance['api'] };
  let data: Awaited<ReturnType<typeof temporaryFolder>>;
  beforeAll(async () => {
    data = await temporaryFolder('data');
    await fixture.loadMysql(servers.mysql);
    await fixture.loadRedis(servers.redis);
    await fixture.loadDataDir(data.dir);
    upgraded.instance = await startInstance({ ...servers, dataDir: data.dir, env });
    upgraded.api = upgraded.instance.api;
  }, START_TIMEOUT_MS);
  afterAll(async () => {
    await upgraded.instance?.stop();
    await data?.remove();
  });
  return upgraded;
}

/** A release may add fields to an object, and columns to the end of a CSV file's rows. */
export async function expectSameAnswers(api: Instance['api'], answers: any[]): Promise<void> {
  for (const { path, token, status, body } of answers) {
    const answer = await ask(api, { path, token });
    if (path.endsWith('.csv') && status === 200) {
      const rows = body.split(/\r?\n/);
      const cut = (row: string, index: number) => `${row},`.slice(0, rows[index]?.length + 1);
      expect(answer.body.split(/\r?\n/).map(cut)).toEqual(rows.map((row) => `${row},`));
    } else {
      expect({ path, ...answer }).toMatchObject({ path, status, body });
    }
  }
}

/** The release cached each product in its own shape, which must never be served. */
export async function expectWholeProducts(api: Instance['api'], { story }: Fixture) {
  const { deleted, draft, ...visible } = story.products;
  const added = { parentId: null, sku: null, attributes: {}, images: [], capacity: null };
  for (const id of Object.values<number>(visible)) {
    expect((await api.get(`/v1/products/${id}`)).body).toMatchObject({ id, ...added });
  }
}
