import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { CacheRegistry } from '../../src/common/cache/cache-registry.js';
import { UnsettledWork } from '../../src/common/lifecycle/index.js';
import { Batched, CachedRead, Caches, Database, DelayedEvict, Health } from '../../src/index.js';
import { type AppOptions, startApp } from '../support/app.js';
import { latch, startAll, startLink, until } from '../support/index.js';

export const ARTICLES_TABLE =
  'CREATE TABLE articles (id BIGINT PRIMARY KEY AUTO_INCREMENT, title VARCHAR(50) NOT NULL)';

/** A service on `cache`: titles from the table `articles`, or whatever a test's own loader gives. */
function probeOf(cache) {
  @Injectable()
  class Probe {
    /** The ids of each query for titles. */
    queries: number[][] = [];

    constructor(readonly database: Database) {}

    @CachedRead(cache, { key: (key) => key })
    read(_key, load): Promise<any> {
      return load();
    }

    @CachedRead(cache)
    async title(id): Promise<any> {
      return (await this.select([id])).get(id) ?? null;
    }

    @CachedRead(cache, { many: true })
    titles(ids): Promise<any> {
      return this.select(ids);
    }

    @DelayedEvict(cache)
    async write(_key, work = async (): Promise<unknown> => {}) {
      return work();
    }

    @DelayedEvict(cache, { keys: (_, keys: any[]) => keys })
    async evictMany(_keys) {}

    @DelayedEvict(cache, { all: true })
    async evictAll() {}

    @DelayedEvict(cache)
    async save(id, title) {
      await this.database.execute('REPLACE INTO articles (id, title) VALUES (?, ?)', [id, title]);
    }

    @DelayedEvict(cache, { writeThrough: true })
    async saveThrough(id, title) {
      await this.database.execute('REPLACE INTO articles (id, title) VALUES (?, ?)', [id, title]);
    }

    /** Each item is a function, which the batch calls. */
    @Batched()
    async inBatch(works: any[]): Promise<Map<any, any>> {
      const results = await Promise.all(works.map((work) => work()));
      return new Map(works.map((work, index) => [work, results[index]]));
    }

    /** Keyed by text whatever it is asked with, as a driver may give a BIGINT. */
    @Batched({ maxSize: 1_000 })
    async select(ids): Promise<Map<string, string>> {
      this.queries.push(ids.map(Number));
      const rows = await this.database.query<any>('SELECT * FROM articles WHERE id IN (?)', [ids]);
      return new Map(rows.map(({ id, title }) => [String(id), title]));
    }
  }
  return Probe;
}

/** An app in this process with a probe on each of `caches`, by the name given there. */
export async function startNode<Name extends string>(
  options: AppOptions,
  caches: Record<Name, any>,
) {
  const classes = Object.entries(caches).map(([name, cache]) => [name, probeOf(cache)] as const);
  const providers = [...classes.map(([, Probe]) => Probe), ...(options.providers ?? [])];
  const app = await startApp({ ...options, providers });
  const probes = Object.fromEntries(classes.map(([name, Probe]) => [name, app.get(Probe)]));
  const health = () => app.get(Health).report();
  const inside = (cache) => app.get(CacheRegistry).of(cache);
  return {
    ...(probes as Record<Name, InstanceType<ReturnType<typeof probeOf>>>),
    app,
    health,
    inside,
    caches: app.get(Caches),
    dataSource: app.get(DataSource),
    count: (cache, metric): number => inside(cache).metrics[metric].value,
    settle: () => app.get(UnsettledWork).settle(),
    until: (status) => until(() => health().cache?.status === status, { timeout: 30_000 }),
    stop: () => app.close(),
  };
}

/** The same, reaching each server through a link of its own. */
async function startLinkedNode<Name extends string>(
  options: AppOptions,
  caches: Record<Name, any>,
) {
  const [mysqlLink, redisLink] = await Promise.all([
    startLink(options.mysql),
    startLink(options.redis),
  ]);
  const node = await startNode({ ...options, mysql: mysqlLink, redis: redisLink }, caches);
  const stop = async () => {
    await node.stop();
    await Promise.all([mysqlLink.stop(), redisLink.stop()]);
  };
  return { ...node, mysqlLink, redisLink, stop };
}

/** Several of those, all caching: an app starts even if its first try for a lease has failed. */
export async function startLinkedNodes<Name extends string>(
  count: number,
  options: AppOptions,
  caches: Record<Name, any>,
) {
  const nodes = await startAll(range(0, count).map(() => startLinkedNode(options, caches)));
  await Promise.all(nodes.map((node) => node.until('up')));
  return nodes;
}

/** A loader that has read `value`, and then stalls until it is released. */
export function stalled(value) {
  const [began, gate] = [latch(), latch()];
  const load = async () => {
    began.open();
    await gate.opened;
    return value;
  };
  return { load, began: began.opened, release: gate.open };
}

export const giving = (value) => jest.fn(async () => value);

export const range = (from, count) => Array.from({ length: count }, (_, index) => from + index);

let lastId = 0;
export const newId = () => ++lastId;
