import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isReady } from '../../scripts/harness/api.js';
import { Daemon } from '../../scripts/servers/daemon.js';
import {
  ADMIN_TOKEN,
  createApi,
  createProduct,
  reservePort,
  ROOT,
  startAll,
  startInstance,
  stopAll,
  temporaryFolder,
  useServers,
} from '../support/index.js';
import { attempt, manifest, run } from './projects.js';

const servers = useServers();
let host;

/** So that no new release can fail these tests. An app inherits no override, so those stay free. */
function lockedVersions() {
  const lock = JSON.parse(readFileSync(`${ROOT}/package-lock.json`, 'utf8'));
  for (const name of Object.keys(manifest.overrides)) delete lock.packages[`node_modules/${name}`];
  return lock;
}

beforeAll(async () => {
  host = await temporaryFolder('host');
  // The tests are running on this build, so it must not be made again.
  const pack = ['npm', 'pack', '--ignore-scripts', '--silent', '--pack-destination', host.dir];
  const tarball = (await run(pack, ROOT)).trim();
  const own = ['@nestjs/platform-express', '@nestjs/config', '@types/node'].map(
    (name) => `${name}@${manifest.devDependencies[name]}`,
  );
  writeFileSync(`${host.dir}/package.json`, '{ "type": "module" }');
  writeFileSync(`${host.dir}/package-lock.json`, JSON.stringify(lockedVersions()));
  const quietly = ['--prefer-offline', '--ignore-scripts', '--no-audit', '--no-fund'];
  await run(['npm', 'install', ...quietly, `./${tarball}`, ...own], host.dir);
}, 300_000);
afterAll(() => host.remove());

const tablesAt = async (url) => {
  const rows = await servers.mysql.query('SHOW TABLES FROM ??', [new URL(url).pathname.slice(1)]);
  return rows.flatMap(Object.values);
};

describe('the tarball', () => {
  const inPackage = (...parts) => join(host.dir, 'node_modules/breakwater', ...parts);
  const list = () =>
    readdirSync(inPackage(), { recursive: true, encoding: 'utf8' }).filter(
      (file) => !file.startsWith('node_modules'),
    );

  it('has the build and the manual, and no tests or scripts', () => {
    expect(list()).toEqual(expect.arrayContaining(['dist/index.d.ts', 'docs/decorators.md']));
    const unwanted = /\.spec\.|^(test|scripts|examples\/dist)\//;
    expect(list().filter((file) => unwanted.test(file))).toEqual([]);
  });

  it('has every file that its pages link to', () => {
    const targets = list()
      .filter((file) => file.endsWith('.md'))
      .flatMap((page) =>
        [...readFileSync(inPackage(page), 'utf8').matchAll(/\]\((?!\w+:)([^)#\s]+)/g)].map(
          ([, link]) => join(page, '..', link),
        ),
      );
    expect(targets).toContain('examples/README.md');
    expect(targets.filter((target) => !existsSync(inPackage(target)))).toEqual([]);
  });
});

it('leaves the app with one copy of Nest, TypeORM and what their types rest on', () => {
  const { packages } = JSON.parse(readFileSync(`${host.dir}/package-lock.json`, 'utf8'));
  const names = [...Object.keys(manifest.peerDependencies), 'mysql2', 'zod'];
  const copies = Object.keys(packages).filter((folder) =>
    names.includes(folder.split('node_modules/').at(-1)!),
  );
  expect(copies.sort()).toEqual(names.map((name) => `node_modules/${name}`).sort());
});

it('can be required from CommonJS, and loads Fastify only with the shop', async () => {
  const script = `
    const hasFastify = () => require.resolve('fastify') in require.cache;
    require('breakwater'), require('breakwater/testing');
    const before = hasFastify();
    require('breakwater/modules');
    console.log(before, hasFastify());`;
  expect(await run(['node', '-e', script], host.dir, { PATH: process.env.PATH })).toBe(
    'false true\n',
  );
});

describe('an app with the decorators, on Express and on Fastify', () => {
  let compilerOutput;
  let instances: any[] = [];

  beforeAll(async () => {
    cpSync(`${__dirname}/fixtures/articles`, host.dir, { recursive: true });
    compilerOutput = await run(['node', `${__dirname}/compile.js`], host.dir);
    await servers.mysql.query(
      'CREATE TABLE articles (id INT AUTO_INCREMENT PRIMARY KEY, title TEXT)',
    );
    const entry = `${host.dir}/dist/main.js`;
    instances = await startAll(
      ['express', 'fastify'].map((ADAPTER) =>
        startInstance({ ...servers, entry, env: { ADAPTER } }),
      ),
    );
  }, 300_000);
  afterAll(() => stopAll(instances));

  const readOnBoth = async (id) =>
    (await Promise.all(instances.map(({ api }) => api.get(`/articles/${id}`)))).flatMap(
      ({ body }) => body,
    );

  it('compiles under strict, with the declarations checked too', () => {
    expect(compilerOutput).toBe('');
  });

  it('never reads an old value on either process once a write has returned', async () => {
    const [express, fastify] = instances;
    expect((await express.api.get('/articles/1')).headers['x-powered-by']).toBe('Express');
    expect(await readOnBoth(1)).toEqual(Array(4).fill(null));
    await fastify.api.post('/articles', { body: { title: 'First' } });
    expect(await readOnBoth(1)).toEqual(Array(4).fill('First'));

    for (let round = 0; round < 100; round++) {
      const title = `Title ${round}`;
      const write = instances[round % 2].api.put('/articles/1', { body: { title } });
      await Promise.all([write, readOnBoth(1)]);
      expect(await readOnBoth(1)).toEqual(Array(4).fill(title));
    }
  });

  it('answers from the cache, and not from MySQL', async () => {
    await servers.mysql.query(`INSERT INTO articles VALUES (50, 'Cached')`);
    await readOnBoth(50);
    await servers.mysql.query('DELETE FROM articles WHERE id = 50');
    expect(await readOnBoth(50)).toEqual(Array(4).fill('Cached'));
  });

  it('gets no routes and no shop tables', async () => {
    for (const path of ['/v1/products', '/health/live', '/metrics', '/docs']) {
      for (const { api } of instances) expect((await api.get(path)).status).toBe(404);
    }
    const tables = await tablesAt(servers.mysql.url);
    expect(tables.filter((name) => !name.startsWith('breakwater_'))).toEqual(['articles']);
  });
});

describe('npx breakwater', () => {
  const { PATH } = process.env;
  // What npx runs. In between, it would add a second, and a kill would leave the server behind.
  const command = 'node_modules/.bin/breakwater';
  const cli = (argument, env = {}) => attempt([command, argument], host.dir, { PATH, ...env });

  it('gives its help and its version, and refuses an unknown command', async () => {
    const throughNpx = ['npx', '--offline', '--no', '--', 'breakwater', '--help'];
    expect(await attempt(throughNpx, host.dir, { PATH })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('migrate'),
    });
    expect(await cli('--version')).toMatchObject({ code: 0, stdout: `${manifest.version}\n` });
    expect(await cli('serve')).toMatchObject({
      code: 2,
      output: expect.stringContaining('no command "serve"'),
    });
  });

  it('names the one setting that migrate lacks', async () => {
    expect(await cli('migrate')).toMatchObject({
      code: 1,
      output: expect.stringMatching(/:\n {2}DATABASE_URL: Required\n$/),
    });
  });

  it('migrates with DATABASE_URL alone, and then serves the whole API on those tables', async () => {
    const DATABASE_URL = await servers.mysql.createDatabase();
    expect(await cli('migrate', { DATABASE_URL })).toMatchObject({ code: 0 });
    const migrated = await tablesAt(DATABASE_URL);

    const { port, release } = await reservePort();
    const api = createApi(`http://127.0.0.1:${port}`);
    // As people leave it: a BOM, a line of spaces, an indented comment, a stray word and a tab.
    const lines = [
      `\uFEFFDATABASE_URL=${DATABASE_URL}`,
      '  ',
      `REDIS_URL=${servers.redis.url}`,
      '  # For the console',
      `ADMIN_TOKEN=${ADMIN_TOKEN}`,
      'Listening',
      `\tPORT=${port}`,
    ];
    writeFileSync(`${host.dir}/.env`, lines.join('\n'));
    const server = new Daemon({
      name: 'breakwater start',
      command: `${host.dir}/${command}`,
      args: ['start'],
      cwd: host.dir,
      env: { PATH },
      isReady: () => isReady(api),
    });
    try {
      await server.start();
      const { id } = await createProduct(api);
      for (const path of [`/v1/products/${id}`, '/openapi.json', '/docs', '/console']) {
        expect([path, (await api.get(path)).status]).toEqual([path, 200]);
      }
      expect(await tablesAt(DATABASE_URL)).toEqual(migrated);
      expect(await server.terminate()).toBe(0);
    } finally {
      api.close();
      await server.kill();
      release();
    }
  });
});
