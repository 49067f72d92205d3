import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isReady } from '../../scripts/harness/api.js';
import { Daemon } from '../../scripts/servers/daemon.js';
import {
  ADMIN_TOKEN,
  createApi,
  createProduct,
  createShoppers,
  reservePort,
  startInstance,
  useServers,
} from '../support/index.js';
import { testArticlesApp } from './articles-app.js';
import { createHost } from './hosts.js';
import { attempt, manifest, run } from './projects.js';

const servers = useServers();
let host;
let messageWithoutShopPackages;

const inHost = (command) => attempt(command, host.dir, { PATH: process.env.PATH });

// An app on Nest 12, which installs the tarball and then does what the shop's message tells it to.
beforeAll(async () => {
  host = await createHost('module', {
    '@nestjs/config': manifest.devDependencies['@nestjs/config'],
    '@nestjs/platform-express': manifest.devDependencies['@nestjs/platform-express'],
    '@types/node': manifest.devDependencies['@types/node'],
    typescript: '5.9.3',
  });
  await host.installBreakwater();
  messageWithoutShopPackages = await inHost(['node_modules/.bin/breakwater', 'start']);
  const [, packages] = /npm install (.*)/.exec(messageWithoutShopPackages.output)!;
  await host.install(...packages.split(' '));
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

it('names, in one message, the packages that the shop needs besides the tarball', () => {
  expect(messageWithoutShopPackages).toMatchObject({
    code: 1,
    output: expect.stringMatching(
      /^Breakwater's shop needs[^]*\n {2}npm install @fastify\/static@10 @nestjs\/platform-fastify@12 @nestjs\/swagger@12 @nestjs\/typeorm@12 typeorm@1\n$/,
    ),
  });
});

it('leaves the app with one copy of Nest, TypeORM and what their types rest on', async () => {
  const names = [...Object.keys(manifest.peerDependencies), 'fastify', 'mysql2', 'zod'];
  expect(names.filter((name) => host.versionsOf(name).length !== 1)).toEqual([]);
  await run(['npm', 'ls', '--all'], host.dir);
});

it("gives import and require the same names from breakwater/modules as the shop's index", async () => {
  const script = `
    import { createRequire } from 'node:module';
    import * as imported from 'breakwater/modules';
    import * as index from './node_modules/breakwater/dist/modules/index.js';
    const required = createRequire(import.meta.url)('breakwater/modules');
    const differs = (name) => imported[name] !== index[name] || required[name] !== index[name];
    console.log(typeof imported.serve, Object.keys(index).filter(differs));`;
  expect((await inHost(['node', '--input-type=module', '-e', script])).output).toBe(
    'function []\n',
  );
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

describe('an app with the decorators, on Nest 12 and TypeORM 1, as ES modules', () => {
  testArticlesApp(() => host, servers, 'tsconfig.json');
});

it('has types for all three entry points under "module": "commonjs"', async () => {
  host.copy('articles');
  expect(await host.compile('tsconfig.entry-points.json')).toBe('');
}, 180_000);

it('compiles and runs the examples that it ships', async () => {
  const examples = `${host.dir}/examples`;
  cpSync(`${host.dir}/node_modules/breakwater/examples`, examples, { recursive: true });
  await run(['node_modules/.bin/tsc', '-p', 'examples'], host.dir);
  const mysql = { url: await servers.mysql.createDatabase() };
  const instance = await startInstance({ ...servers, mysql, entry: `${examples}/dist/main.js` });
  try {
    const { api } = instance;
    const [star, fan] = await createShoppers(api, 2);
    const counts = async () => (await api.get(`/v1/users/${star.id}/follow-counts`)).body;
    expect(await counts()).toEqual({ followers: 0, following: 0 });
    await api.put(`/v1/me/following/${star.id}`, fan);
    expect(await counts()).toEqual({ followers: 1, following: 0 });
    expect((await api.post('/v1/me/check-ins', fan)).status).toBe(200);
  } finally {
    await instance.stop();
  }
}, 180_000);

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
