import { readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  createProduct,
  type Instance,
  mapConcurrent,
  startAll,
  startInstance,
  startLink,
  stopAll,
  temporaryFolder,
  until,
  useServers,
} from '../support/index.js';

let a: Instance, b: Instance, c: Instance;
let link, shared;

afterAll(async () => {
  await stopAll(a, b, c, link);
  await shared.remove();
});
const servers = useServers({ sharedMysql: true, topology: 'single' });

// `a` and `b` share a data directory. `c` has its own, and reaches Redis through the link.
beforeAll(async () => {
  [shared, link] = await Promise.all([temporaryFolder('data'), startLink(servers.redis)]);
  [a, b, c] = await startAll([
    startInstance({ ...servers, dataDir: shared.dir }),
    startInstance({ ...servers, dataDir: shared.dir }),
    startInstance({ mysql: servers.mysql, redis: link }),
  ]);
});

const logsIn = (dataDir) => readdirSync(join(dataDir, 'counters-breakwater'));
const writers = () => servers.mysql.query('SELECT * FROM breakwater_counter_writers');
const stats = (instance, id) => instance.api.get(`/v1/products/${id}/stats`);
const views = (instance, id, count) =>
  mapConcurrent(Array(count).keys(), 32, async () => {
    expect((await instance.api.post(`/v1/products/${id}/views`)).status).toBe(204);
  });
const reaches = (instance, id, total) =>
  until(async () => (expect((await stats(instance, id)).body.views).toBe(total), true));

async function stored(id) {
  const sql = `SELECT total FROM breakwater_counter_totals WHERE name = 'all:views' AND item = ?`;
  return (await servers.mysql.query(sql, [String(id)]))[0]?.total;
}

it('has every view answered just before kill -9 in its first answer after a restart', async () => {
  const { id } = await createProduct(c.api);
  await views(c, id, 100);
  await reaches(c, id, 100);
  // Redis applies the next flush, but the instance dies before it gets the reply.
  const held = link.holdReplyTo('"amounts"');
  await views(c, id, 1);
  await held;
  await views(c, id, 74);
  await c.kill();
  link.heal();
  await c.start();
  expect((await stats(c, id)).body.views).toBe(175);
  await until(async () => (await stored(id)) === 175);
});

it('lets a neighbour finish the log of a frozen instance, which then carries on', async () => {
  const { id } = await createProduct(a.api);
  await views(a, id, 120);
  await a.freeze();
  await until(async () => (await stored(id)) === 120 && logsIn(shared.dir).length === 1);
  a.thaw();
  await views(a, id, 30);
  await reaches(b, id, 150);
  expect(logsIn(shared.dir)).toHaveLength(2);
});

it('answers 503, and counts nothing, while the log cannot be written', async () => {
  const { id } = await createProduct(c.api);
  await views(c, id, 5);
  const folder = join(c.dataDir, 'counters-breakwater');
  await c.freeze();
  renameSync(folder, `${folder}.away`);
  writeFileSync(folder, '');
  c.thaw();
  const answer = await c.api.post(`/v1/products/${id}/views`);
  expect(answer).toMatchObject({ status: 503, body: { code: 'unavailable' } });

  await c.freeze();
  rmSync(folder);
  renameSync(`${folder}.away`, folder);
  c.thaw();
  await views(c, id, 1);
  await until(async () => logsIn(c.dataDir).length === 1);
  await reaches(c, id, 6);
});

it('stays exact on three instances whose jobs outlast their interval, through a wipe', async () => {
  const { id } = await createProduct(a.api);
  const everywhere = (count) => Promise.all([a, b, c].map((each) => views(each, id, count)));
  await everywhere(100);
  await reaches(a, id, 300);

  // This lock blocks the checkpoints of all three instances, while their flushes keep running.
  const blocker = await servers.mysql.connect();
  await blocker.query('BEGIN; SELECT * FROM breakwater_counter_mark FOR UPDATE');
  await servers.redis.call('FLUSHALL');
  const waiting = `SELECT 1 FROM information_schema.processlist
    WHERE info LIKE 'SELECT mark FROM%' AND time >= 1`;
  await until(async () => (await servers.mysql.query(waiting)).length === 3);
  await everywhere(100);
  expect(await stats(b, id)).toMatchObject({ status: 503, body: { code: 'unavailable' } });
  await blocker.end();
  await reaches(b, id, 600);

  await everywhere(10);
  expect(await Promise.all([a, b, c].map((each) => each.terminate()))).toEqual([0, 0, 0]);
  expect(await stored(id)).toBe(630);
  expect([await writers(), logsIn(shared.dir), logsIn(c.dataDir)]).toEqual([[], [], []]);
});
