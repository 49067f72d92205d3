import {
  createProduct,
  createShoppers,
  startInstance,
  startMysqlReplica,
  stopAll,
  until,
  useServers,
} from '../support/index.js';

const servers = useServers();
let replica, instance, api;

beforeAll(async () => {
  replica = await startMysqlReplica(servers.mysql);
  instance = await startInstance({ ...servers, env: { DATABASE_REPLICA_URLS: replica.url } });
  api = instance.api;
});
afterAll(() => stopAll(instance, replica));

const replicaIs = (status) =>
  until(
    async () => (await api.get('/health/ready')).body.checks['mysql-replica-1'].status === status,
  );

async function listedNames() {
  const { status, body } = await api.admin.get('/v1/admin/products');
  expect(status).toBe(200);
  return body.items.map(({ name }) => name);
}

it('reads admin lists from a replica that is current', async () => {
  await replicaIs('up');
  const { id } = await createProduct(api);
  const rename = `UPDATE products SET name = 'Only on the replica' WHERE id = ${id}`;
  await until(async () => (await replica.query(rename)).affectedRows === 1);
  await until(async () => (await listedNames()).includes('Only on the replica'));
});

it('shows users nothing old with the replica held 5 s behind, and then passes it over', async () => {
  await replicaIs('up');
  await replica.delay(5);
  const [{ id: userId, token }] = await createShoppers(api, 1);
  const reservationWindow = { opensAt: '2020-01-01T00:00:00Z', closesAt: '2999-01-01T00:00:00Z' };
  const { id } = await createProduct(api, { name: 'New', stock: 5, reservationWindow });
  await api.patch('/v1/me', { token, body: { nickname: 'Renamed' } });
  await api.admin.post(`/v1/admin/users/${userId}/points`, {
    key: 'p',
    body: { delta: 7, reason: 'Gift' },
  });
  const order = await api.post('/v1/orders', {
    token,
    key: 'o',
    body: { productId: id, quantity: 2 },
  });
  await api.post(`/v1/products/${id}/reservations`, { token, headers: { prefer: 'wait=5' } });

  const expected = {
    [`/v1/products/${id}`]: { name: 'New' },
    [`/v1/users/${userId}`]: { nickname: 'Renamed' },
    '/v1/me': { nickname: 'Renamed' },
    [`/v1/orders/${order.body.id}`]: { status: 'held' },
    '/v1/me/orders': { items: [{ id: order.body.id }] },
    '/v1/me/reservations': { items: [{ productId: id }] },
    [`/v1/products/${id}/reservations/me`]: { status: 'confirmed' },
    [`/v1/stock?productIds=${id}`]: { items: [{ available: 3 }] },
  };
  for (const [path, body] of Object.entries(expected)) {
    expect({ path, body: (await api.get(path, { token })).body }).toMatchObject({ path, body });
  }
  const home = await until(async () => (await api.get('/v1/me/home', { token })).body.points);
  expect(home).toEqual({ balance: 7 });

  await replicaIs('down');
  expect(await listedNames()).toContain('New');
});

it.each([
  ['frozen', 'freeze', 'thaw'],
  ['dead', 'kill', 'start'],
])('answers admin lists from the primary as soon as the replica is %s', async (_, fault, cure) => {
  await replica.delay(0);
  await replicaIs('up');
  await replica[fault]();
  expect(await listedNames()).toContain('Storm lantern');
  await replica[cure]();
});
