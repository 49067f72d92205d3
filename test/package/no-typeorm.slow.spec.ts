import { startInstance, startRedis, stopAll, until } from '../support/index.js';
import { createHost, type Host } from './hosts.js';
import { attempt, run } from './projects.js';

/** An early Nest 11, beside a client of Redis that TypeORM 1 would refuse as its peer. */
const OWN = {
  '@nestjs/common': '11.0.1',
  '@nestjs/core': '11.0.1',
  '@nestjs/platform-fastify': '11.0.11',
  '@types/node': '20.19.43',
  redis: '4.7.1',
  'reflect-metadata': '0.1.14',
  typescript: '5.9.3',
};

let host: Host;
let compiled, redis, instance;

const inHost = (command, env = {}) =>
  attempt(command, host.dir, { PATH: process.env.PATH, ...env });
const get = async (path) => (await instance.api.get(path)).body;
const calls = () => get('/health/ready');

beforeAll(async () => {
  host = await createHost('commonjs', OWN);
  await host.installBreakwater();
  host.copy('redis-alone');
  compiled = await inHost(['node_modules/.bin/tsc']);
  redis = await startRedis();
  instance = await startInstance({ mysql: { url: '' }, redis, entry: `${host.dir}/dist/main.js` });
}, 300_000);
afterAll(async () => {
  await stopAll(instance);
  await stopAll(redis);
  await host.remove();
});

it('installs with no conflict, and brings neither TypeORM nor any part of the shop that needs Nest 12', async () => {
  await run(['npm', 'ls', '--all'], host.dir);
  const names = [
    'typeorm',
    '@nestjs/typeorm',
    '@nestjs/swagger',
    '@nestjs/platform-fastify',
    '@nestjs/core',
  ];
  expect(names.map((name) => host.versionsOf(name))).toEqual([[], [], [], ['11.0.11'], ['11.0.1']]);
});

it('compiles with skipLibCheck off', () => {
  expect(compiled).toMatchObject({ code: 0, output: '' });
});

it('caches a read, and evicts it on a write', async () => {
  expect([await get('/titles/a'), await get('/titles/a')]).toEqual([['First'], ['First']]);
  expect(await calls()).toMatchObject({ loads: 1 });
  await instance.api.post('/titles/a/Second');
  expect(await get('/titles/a')).toEqual(['Second']);
});

it('assembles a page from a display cache, a batch and a fallback', async () => {
  const page = { banner: 1, lengths: [1, 2], broken: 'fallback' };
  expect(await get('/page')).toMatchObject(page);
  expect(await calls()).toMatchObject({ batches: 1 });
  expect(await get('/page')).toMatchObject(page);
});

it('limits a route', async () => {
  const status = async () => (await instance.api.get('/limited')).status;
  expect([await status(), await status()]).toEqual([200, 429]);
});

it('runs a periodic method under a lock', async () => {
  await until(async () => (await calls()).ticks > 1);
});

it.each([
  ['counters', 'NeedsMysql uses Counters, which needs MySQL'],
  ['factory', 'in a factory'],
  ['hook', 'in a hook'],
])('lets the process end when the start fails on a %s', async (FAULT, message) => {
  expect(await inHost(['node', 'dist/main.js'], { FAULT, REDIS_URL: redis.url })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(message),
  });
});

it('prints the SQL of a pattern', async () => {
  const { stdout } = await inHost(['node_modules/.bin/breakwater', 'sql', 'cache']);
  expect(stdout).toContain('CREATE TABLE');
});
