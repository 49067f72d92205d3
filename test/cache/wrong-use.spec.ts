import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Injectable } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { DataSource } from 'typeorm';
import { Shutdown } from '../../src/common/lifecycle/index.js';
import {
  Batched,
  CachedRead,
  defineCache,
  DelayedEvict,
  MayLag,
  WarmKeys,
} from '../../src/index.js';
import { hostModule, startApp } from '../support/app.js';
import { ROOT, useServers } from '../support/index.js';
import { ARTICLES_TABLE } from './probe.js';

const articles = defineCache({ name: 'article' });

/** A provider with one method for each list of decorators. */
function service(...methods: any[][]) {
  @Injectable()
  class Service {}
  methods.forEach((decorators, index) => {
    const method = { value: async () => null, configurable: true };
    const decorated = Reflect.decorate(decorators, Service.prototype, `method${index}`, method);
    Object.defineProperty(Service.prototype, `method${index}`, decorated);
  });
  return Service;
}

/** Nest does not close an app that failed to start. */
async function failedStart(options) {
  const app = await Test.createTestingModule({ imports: [await hostModule(options)] }).compile();
  try {
    await app.init();
  } finally {
    await app.get(Shutdown).onApplicationShutdown();
    await app.get(DataSource).destroy();
  }
}

it('accepts the right signatures and refuses the wrong ones at compile time', async () => {
  const compile = ['node_modules/typescript/bin/tsc', '-p', 'test/cache/fixtures'];
  const { stdout } = await promisify(execFile)(process.execPath, compile, { cwd: ROOT }).catch(
    (error) => error,
  );
  expect(stdout).toBe('');
});

it.each([
  [{ ttl: NaN }, 'ttl of the cache "x" must be milliseconds or a duration'],
  [{ ttl: 0 }, 'ttl of the cache "x" must be more than 0'],
  [{ ttl: '1m', refreshAfter: '2m' }, 'must be shorter than its ttl'],
  [{ loadTimeout: 0 }, 'loadTimeout of the cache "x" must lie between'],
  [{ localSize: 0.5 }, 'localSize of the cache "x" must be a whole number'],
  [{ packedSize: 10_000 }, 'packedSize of the cache "x" must be a whole number above'],
  [{ name: 'a{b}' }, 'letters, digits'],
  [
    { dependsOn: { articles: () => 1 } },
    `"articles" in dependsOn of the cache "x" must be written as`,
  ],
  [{ dependsOn: { 'articles.id': 'any' } }, 'must be written as'],
  [{ dependsOn: {} }, 'must name a table'],
  [{ tags: ['a'] }, 'must be a function'],
  [{ checksPerMinute: -1 }, 'checksPerMinute of the cache "x"'],
  [{ table: { name: 't', key: () => 1, bloom: true } }, 'must name a column'],
])('refuses the options %p when the cache is defined', (options: any, message) => {
  expect(() => defineCache({ name: 'x', ...options })).toThrow(message);
});

it.each([
  ['circular import', () => [CachedRead(undefined as any)]],
  ['look for a circular import', () => [DelayedEvict(undefined as any)]],
  ['by itself', () => [DelayedEvict(articles, { tags: () => [] } as any)]],
  ['write @CachedRead above @Batched', () => [Batched(), CachedRead(articles, { many: true })]],
  ['write @MayLag above @CachedRead', () => [CachedRead(articles), MayLag()]],
  ['only one of', () => [DelayedEvict(articles, { all: true, key: () => 1 })]],
  [
    'leave out { writeThrough }',
    () => [DelayedEvict(articles, { all: true, writeThrough: true } as any)],
  ],
])('says "%s" when the class is defined', (message, decorators) => {
  expect(() => service(decorators())).toThrow(message);
});

describe('at start-up', () => {
  const servers = useServers({ topology: 'single' });
  const byKey = CachedRead(articles, { key: () => 1 });
  const onTable = (table) => [[CachedRead(defineCache({ name: 'x', table }))]];
  beforeAll(() => servers.mysql.query(ARTICLES_TABLE));

  it.each([
    ['Two caches are named "article"', [[byKey], [DelayedEvict(defineCache({ name: 'article' }))]]],
    [
      'writeThrough on Service.method1 has no way to load',
      [[byKey], [DelayedEvict(articles, { writeThrough: true })]],
    ],
    ['@WarmKeys on Service.method0 has no way to load', [[WarmKeys(articles)]]],
    ['does not exist. Correct its name', onTable({ name: 'artciles', key: 'id' })],
    ['has only: id, title', onTable({ name: 'articles', key: 'slug' })],
    ['Turn table.bloom off', onTable({ name: 'articles', key: 'title', bloom: true })],
  ])('says: %s', async (message, methods) => {
    await expect(failedStart({ ...servers, providers: [service(...methods)] })).rejects.toThrow(
      message,
    );
  });

  it('refuses a data source that reads from replicas by default', async () => {
    const server = { url: servers.mysql.url };
    const typeorm = { replication: { master: server, slaves: [server] } };
    await expect(
      failedStart({ ...servers, typeorm, providers: [service([byKey])] }),
    ).rejects.toThrow("replication.defaultMode to 'master'");
  });

  it('lets a @DelayedEvict() that could evict nothing start, and refuses its first call', async () => {
    const Service = service([DelayedEvict()]);
    const app = await startApp({ ...servers, providers: [Service] });
    const calling = app
      .get<any>(Service)
      .method0()
      .finally(() => app.close());
    await expect(calling).rejects.toThrow('@DelayedEvict() on Service.method0 would evict nothing');
  });
});
