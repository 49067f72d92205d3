import { execFileSync } from 'node:child_process';
import { startRedisProcess } from '../../scripts/harness/redis.js';
import {
  createProduct,
  createShoppers,
  reservePort,
  startInstance,
  startMysql,
  startRedis,
  stopAll,
  temporaryFolder,
  until,
} from '../support/index.js';

const password = 'p@ss%word';
const credentials = `:${encodeURIComponent(password)}@127.0.0.1`;
const started: any[] = [];
const keep = async (starting) => started[started.push(await starting) - 1];
let cert, key, mysql;

beforeAll(async () => {
  const { dir } = await temporaryFolder('tls');
  [cert, key] = [`${dir}/cert.pem`, `${dir}/key.pem`];
  const request = 'req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost';
  const names = 'subjectAltName=IP:127.0.0.1,DNS:localhost';
  execFileSync('openssl', [...request.split(' '), '-addext', names, '-keyout', key, '-out', cert], {
    stdio: 'ignore',
  });
  mysql = await keep(startMysql({ args: [`--ssl-cert=${cert}`, `--ssl-key=${key}`] }));
  const accounts = await mysql.query(
    'SELECT user AS name, host AS place FROM mysql.user WHERE user = ?',
    [new URL(mysql.url).username],
  );
  for (const { name, place } of accounts)
    await mysql.query('ALTER USER ?@? REQUIRE SSL', [name, place]);
});
afterAll(() => stopAll(started));

async function startTlsNode(start, { config = [] as string[], ...options } = {}) {
  const { port } = await reservePort();
  const tls = [
    `tls-port ${port}`,
    `tls-cert-file ${cert}`,
    `tls-key-file ${key}`,
    `tls-ca-cert-file ${cert}`,
  ];
  const node = await keep(
    start({ ...options, config: [...tls, 'tls-auth-clients no', ...config] }),
  );
  return { node, port };
}

/** The harness's own client needs a plain password, so this one is added to the default user. */
async function startMaster(config?) {
  const master = await startTlsNode(startRedis, { config });
  await master.node.call('ACL', 'SETUSER', 'default', `>${password}`);
  return master;
}

const urls = {
  'one server': async () => `rediss://${credentials}:${(await startMaster()).port}`,
  async Sentinel() {
    const master = await startMaster();
    const { node, port } = await startTlsNode(startRedisProcess, {
      args: ['--sentinel'],
      config: [
        'tls-replication yes',
        `sentinel monitor main 127.0.0.1 ${master.port} 1`,
        `sentinel auth-pass main ${master.node.password}`,
      ],
    });
    return `rediss+sentinel://${credentials}:${port}/main?sentinelPassword=${node.password}`;
  },
  async Cluster() {
    const bus = await reservePort();
    const { node, port } = await startMaster([
      ...['cluster-enabled yes', 'tls-cluster yes', `cluster-port ${bus.port}`],
      'cluster-announce-ip 127.0.0.1',
    ]);
    await node.call('CLUSTER', 'ADDSLOTSRANGE', 0, 16383);
    await until(async () => (await node.call('CLUSTER', 'INFO')).includes('cluster_state:ok'));
    return `rediss+cluster://${credentials}:${port}`;
  },
};

async function startOverTls(redisUrl) {
  const url = `${(await mysql.createDatabase()).replace('127.0.0.1', 'localhost')}?ssl=true`;
  return keep(
    startInstance({ mysql: { url }, redis: { url: redisUrl }, env: { NODE_EXTRA_CA_CERTS: cert } }),
  );
}

it.each(Object.keys(urls))('serves a sale over TLS, with a password, on %s', async (topology) => {
  const instance = await startOverTls(await urls[topology]());
  const { api } = instance;
  const [{ token }] = await createShoppers(api, 1);
  const reservationWindow = { opensAt: '2020-01-01T00:00:00Z', closesAt: '2999-01-01T00:00:00Z' };
  const { id } = await createProduct(api, { reservationWindow });
  const reserved = await api.post(`/v1/products/${id}/reservations`, {
    token,
    headers: { prefer: 'wait=10' },
  });
  expect(reserved.body.status).toBe('confirmed');
  const health = async () => (await api.get('/health/ready')).body.checks;
  await until(async () => (await health()).binlog.status === 'up');
  expect(await health()).toMatchObject({ redis: { status: 'up' }, mysql: { status: 'up' } });
  await instance.stop();
});

it('does not trust a certificate that is made out to another host', async () => {
  const { port } = await startMaster(['bind 127.0.0.2 127.0.0.1']);
  const instance = await startOverTls(`rediss://${credentials.replace(/1$/, '2')}:${port}`);
  expect((await instance.api.get('/health/ready')).body.checks.redis.status).toBe('down');
  expect(instance.logs).toContain("does not match certificate's altnames");
});
