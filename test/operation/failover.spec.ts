import { setTimeout as sleep } from 'node:timers/promises';
import {
  createProduct,
  createShoppers,
  mapConcurrent,
  startAll,
  startInstance,
  stopAll,
  until,
  useServers,
} from '../support/index.js';

const STOCK = 300;
const reservationWindow = { opensAt: '2020-01-01T00:00:00Z', closesAt: '2999-01-01T00:00:00Z' };

describe.each(['sentinel', 'cluster'])('a sale on %s', (topology) => {
  const servers: any = useServers({ topology });
  let instances;

  beforeAll(async () => {
    instances = await startAll([startInstance(servers), startInstance(servers)]);
  });
  afterAll(() => stopAll(instances));

  const healthy = () =>
    Promise.all(
      instances.map(({ api }) =>
        until(async () => (await api.get('/health/ready')).body.checks.cache.status === 'up', {
          timeout: 30_000,
        }),
      ),
    );

  it('loses no reservation, oversells nothing and reads nothing old when its master is killed', async () => {
    const [a, b] = instances.map(({ api }) => api);
    const shoppers = await createShoppers(a, 1_000);
    const { id } = await createProduct(a, { stock: STOCK, reservationWindow });
    const path = `/v1/products/${id}`;
    const rename = (name) => a.admin.patch(`/v1/admin/products/${id}`, { body: { name } });
    const names = () => Promise.all([a, b].map(async (api) => (await api.get(path)).body.name));
    // On Cluster, the shard that hurts most: the one with the invalidation log.
    const [registry] = await servers.redis.call('KEYS', '*{log}:registry');
    const master = await servers.redis.master(registry);
    expect(await names()).toEqual(['Storm lantern', 'Storm lantern']);

    let killed!: Promise<any>;
    const answers = await mapConcurrent(shoppers, 50, async ({ token }, index) => {
      if (index === STOCK / 2) killed = master.kill().then(() => rename('During'));
      const api = index % 2 ? a : b;
      const reserved = await api.post(`${path}/reservations`, { token });
      const ordered = await api.post('/v1/orders', {
        token,
        key: 'k',
        body: { productId: id, quantity: 1 },
      });
      // Spreads the sale over the time that a failover takes.
      await sleep(300);
      return { reserved, ordered };
    });
    expect((await killed).status).toBe(200);
    await healthy();

    expect(await names()).toEqual(['During', 'During']);
    await rename('After');
    expect(await names()).toEqual(['After', 'After']);

    expect(answers.filter(({ reserved }) => ![201, 202].includes(reserved.status))).toEqual([]);
    const reservers = () =>
      servers.mysql.query('SELECT user_id AS id FROM reservations ORDER BY user_id');
    await until(async () => (await reservers()).length >= shoppers.length, { timeout: 20_000 });
    expect(await reservers()).toEqual(
      shoppers.map(({ id }) => ({ id })).sort((x, y) => x.id - y.id),
    );

    const outcomes = answers.map(({ ordered }) => ordered.body.code ?? ordered.body.id);
    const stored = await servers.mysql.query('SELECT id FROM orders');
    expect(outcomes.filter((code) => code !== 'sold_out').sort()).toEqual(
      stored.map(({ id }) => `${id}`).sort(),
    );
    expect((await b.admin.get(`/v1/admin/products/${id}/stock`)).body).toMatchObject({
      total: STOCK,
      available: 0,
      held: stored.length,
    });
  }, 90_000);
});
