import { type ChannelModel, type ConfirmChannel, connect } from 'amqplib';
import { run, TSC } from '../package/projects.js';
import {
  type Instance,
  ROOT,
  START_TIMEOUT_MS,
  startAll,
  startInstance,
  startRabbitmq,
  stopAll,
  until,
  useServers,
} from '../support/index.js';

const QUEUE = 'row-changes';
const servers = useServers({ sharedMysql: true });
let rabbitmq: Awaited<ReturnType<typeof startRabbitmq>>;
let connection: ChannelModel;
let channel: ConfirmChannel;
let instances: Instance[] = [];
let database: string;

const sql = (text: string, parameters?: unknown[]) => servers.mysql.query(text, parameters);

beforeAll(async () => {
  [rabbitmq] = await startAll([startRabbitmq(), run([TSC], `${ROOT}/examples/row-changes`)]);
  [{ name: database }] = await sql('SELECT DATABASE() AS name');
  await sql('CREATE TABLE articles (id INT PRIMARY KEY, title VARCHAR(100) NOT NULL)');
  await sql(`INSERT INTO articles VALUES (1, 'first'), (2, 'first')`);
  const entry = 'examples/dist/row-changes/main.js';
  const options = { ...servers, entry, env: { AMQP_URL: rabbitmq.url } };
  instances = await startAll([startInstance(options), startInstance(options)]);
  connection = await connect(rabbitmq.url);
  channel = await connection.createConfirmChannel();
}, START_TIMEOUT_MS);

afterAll(async () => {
  await connection?.close();
  await stopAll(instances, rabbitmq);
});

const titlesOf = (id: number) =>
  Promise.all(instances.map(async ({ api }) => (await api.get(`/articles/${id}`)).body.title));

/** Summed over the instances. */
async function handled(outcome = '\\w+'): Promise<number> {
  const pages = await Promise.all(instances.map(({ api }) => api.get('/metrics')));
  const series = new RegExp(
    `^breakwater_cache_row_changes_total{outcome="${outcome}"} (\\d+)`,
    'gm',
  );
  const counts = pages.flatMap(({ body }) => [...body.matchAll(series)]);
  return counts.reduce((sum, [, count]) => sum + Number(count), 0);
}

function publish(...messages: unknown[]) {
  for (const one of messages) {
    channel.sendToQueue(QUEUE, Buffer.from(typeof one === 'string' ? one : JSON.stringify(one)));
  }
  return channel.waitForConfirms();
}

/** Resolves once `apply` has resolved for each. */
async function deliver(...messages: unknown[]) {
  const expected = (await handled()) + messages.length;
  await publish(...messages);
  await until(async () => (await handled()) === expected);
}

/** Leaves both articles cached as "old" on both instances, and "new" in MySQL. */
async function makeStale() {
  await sql(`UPDATE articles SET title = 'old'`);
  await deliver({ op: 't', source: { db: database, table: 'articles' } });
  // A second delete would evict them again.
  await until(async () => (await sql('SELECT 1 FROM breakwater_cache_outbox')).length === 0);
  for (const id of [1, 2, 1, 2]) await titlesOf(id);
  await sql(`UPDATE articles SET title = 'new'`);
  expect(await allTitles()).toEqual([OLD, OLD]);
}

const [OLD, NEW] = ['old', 'new'].map((title) => [title, title]);
const allTitles = () => Promise.all([1, 2].map(titlesOf));
const maxwell = (rest = {}) => ({
  database,
  table: 'articles',
  type: 'update',
  data: { id: 1, title: 'new' },
  old: { title: 'old' },
  ...rest,
});
const canal = () =>
  maxwell({
    type: 'UPDATE',
    isDdl: false,
    data: [{ id: '1', title: 'new' }],
    old: [{ title: 'old' }],
  });
const debezium = () => ({
  op: 'u',
  source: { db: database, table: 'articles' },
  before: { id: 1, title: 'old' },
  after: { id: 1, title: 'new' },
});

it.each([
  ['Canal', canal],
  ['Debezium', debezium],
  ['Maxwell', maxwell],
])('evicts the row in a message of %s on both instances, and no other row', async (_, message) => {
  await makeStale();
  await deliver(message());
  expect(await allTitles()).toEqual([NEW, OLD]);
});

it('evicts nothing for other databases, other tables, heartbeats and tombstones', async () => {
  await makeStale();
  await deliver(maxwell({ database: 'other' }), maxwell({ table: 'other' }), { ts_ms: 1 }, '');
  expect(await allTitles()).toEqual([OLD, OLD]);
});

it('gets through more bad messages than it may hold at once, and drops the cache', async () => {
  await makeStale();
  await deliver(...Array.from({ length: 500 }, (_, index) => `{"secret":${index}`));
  expect(await allTitles()).toEqual([NEW, NEW]);
  expect(await handled('unreadable')).toBe(500);
  for (const { logs } of instances) {
    expect(logs.match(/could not be understood/g)).toHaveLength(1);
    expect(logs).not.toContain('secret');
  }
});

it('follows a foreign key that DDL added', async () => {
  await sql('CREATE TABLE pages (id INT PRIMARY KEY)');
  await sql('INSERT INTO pages VALUES (1), (2), (3)');
  await sql(`INSERT INTO articles VALUES (3, 'third')`);
  const ddl = 'ALTER TABLE articles ADD FOREIGN KEY (id) REFERENCES pages (id) ON DELETE CASCADE';
  await sql(ddl);
  // RabbitMQ deals messages out in turn, so each instance gets one.
  await deliver(...instances.map(() => ({ databaseName: database, ddl })));
  await makeStale();
  expect(await titlesOf(3)).toEqual(NEW);
  await sql('DELETE FROM pages WHERE id = 3');
  await deliver(maxwell({ table: 'pages', type: 'delete', data: { id: 3 } }));
  expect(await titlesOf(3)).toEqual([undefined, undefined]);
});

it('gets a message again, once a second, until its eviction is stored', async () => {
  await makeStale();
  const failures = () => instances.flatMap(({ logs }) => logs.match(/goes back/g) ?? []).length;
  const before = await handled();
  await sql('ALTER TABLE breakwater_cache_outbox ADD refused INT NOT NULL');
  const startedAt = performance.now();
  await publish(maxwell());
  await until(() => failures() >= 3);
  expect(performance.now() - startedAt).toBeGreaterThan(1_900);
  expect(await handled()).toBe(before);

  await sql('ALTER TABLE breakwater_cache_outbox DROP refused');
  await until(async () => (await handled()) === before + 1);
  expect(await allTitles()).toEqual([NEW, OLD]);
});

it('has acknowledged every message, so that none returns when the instances stop', async () => {
  await deliver(maxwell());
  await Promise.all(instances.map((instance) => instance.terminate()));
  await until(async () => (await channel.checkQueue(QUEUE)).consumerCount === 0);
  expect((await channel.checkQueue(QUEUE)).messageCount).toBe(0);
});
