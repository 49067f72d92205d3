import {
  START_TIMEOUT_MS,
  startAll,
  startInstance,
  startPostgres,
  startRedis,
  stopAll,
  until,
} from '../support/index.js';

let postgres, redis, instances, a, b;

const call = async (instance, method, ...args) =>
  (await instance.api.post(`/${method}`, { body: args })).body.result;
const onBoth = (method, ...args) => Promise.all([a, b].map((one) => call(one, method, ...args)));
const loads = async () => (await onBoth('state')).reduce((sum, state) => sum + state.loads, 0);
const stored = async (id) =>
  (await postgres.query('SELECT title FROM articles WHERE id = $1', [id]))[0].title;
const caching = () =>
  until(async () => (await onBoth('state')).every(({ health }) => health.cache.status === 'up'));
const start = () =>
  startInstance({ mysql: postgres, redis, entry: 'test/redis-only/postgres-app.js' });

beforeAll(async () => {
  [postgres, redis] = await startAll([startPostgres(), startRedis()]);
  await postgres.query('CREATE TABLE articles (id INT PRIMARY KEY, title TEXT NOT NULL)');
  instances = await startAll([start(), start(), start()]);
  [a, b] = instances;
  await caching();
}, START_TIMEOUT_MS);
afterAll(() => stopAll(instances, postgres, redis));

it('loads neither TypeORM nor mysql2, and reports no MySQL', async () => {
  expect(await call(a, 'state')).toEqual({
    loads: 0,
    drivers: [],
    health: { redis: { status: 'up' }, cache: { status: 'up' } },
  });
});

it('loads a cold key once for a herd on two instances', async () => {
  await postgres.query(`INSERT INTO articles VALUES (1, 'Cold')`);
  expect(await onBoth('herd', 1, 10_000)).toEqual([['Cold'], ['Cold']]);
  expect(await loads()).toBe(1);
});

it('reads no old value in 2,000 rounds of a write on one instance and a read on both', async () => {
  const old: unknown[] = [];
  for (let round = 0; round < 2_000; round++) {
    const title = `Title ${round}`;
    // The read beside the write is what could put the old row back.
    await Promise.all([call(round % 2 ? a : b, 'save', 2, title), onBoth('title', 2)]);
    const seen = await onBoth('title', 2);
    if (seen.some((one) => one !== title)) old.push({ round, seen });
  }
  expect(old).toEqual([]);
}, 180_000);

it.each([
  ['whose key is its argument', 3, ['saveAndDie', 3, 'New']],
  ['that ran for 3 s first', 4, ['saveAndDie', 4, 'New', 3_000]],
  ['whose key was to come from its result', 5, ['renameAndDie', 'Old 5', 'New']],
])('is right within 2 s of the death of a writer %s', async (_, id, [method, ...args]: any[]) => {
  const writer = instances[2];
  await writer.start();
  await postgres.query('INSERT INTO articles VALUES ($1, $2)', [id, `Old ${id}`]);
  // Entries of earlier tests would evict this one too.
  await until(async () => (await redis.call('EXISTS', 'breakwater:cache:{log}:outbox')) === 0, {
    timeout: 20_000,
  });

  expect(await onBoth('title', id)).toEqual([`Old ${id}`, `Old ${id}`]);
  let isAlive = true;
  const dying = call(writer, method, ...args).then(
    () => 'answered',
    () => 'died',
  );
  void dying.then(() => (isAlive = false));
  // Readers keep the old row cached up to the commit.
  do await onBoth('title', id);
  while (isAlive);

  expect(await dying).toBe('died');
  await until(async () => (await onBoth('title', id)).every((title) => title === 'New'), {
    timeout: 2_000,
  });
  expect(await stored(id)).toBe('New');
  await writer.exited;
});
