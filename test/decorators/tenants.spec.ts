import { AsyncLocalStorage } from 'node:async_hooks';
import { Injectable } from '@nestjs/common';
import {
  Batched,
  CachedForDisplay,
  CachedRead,
  Caches,
  Database,
  defineCache,
  DelayedEvict,
  Health,
} from '../../src/index.js';
import { settle } from '../../src/testing/index.js';
import { startApp } from '../support/app.js';
import { latch, until, useServers } from '../support/index.js';

const requests = new AsyncLocalStorage<{ tenant: string }>();
const as = (tenant, work) => requests.run({ tenant }, work);

const plans = defineCache<number, string>({ name: 'plan' });
const currencies = defineCache<number, string>({ name: 'currency', scoped: false });

/** What every row says. A write changes it, so that a read shows whether it was loaded again. */
let version = 0;
let beforeAnswering = async () => {};
const batches: string[] = [];

@Injectable()
class Plans {
  @Batched()
  async batched(ids: number[]) {
    const { tenant } = requests.getStore()!;
    batches.push(`${tenant} ${ids.join()}`);
    return new Map(ids.map((id) => [id, tenant]));
  }

  @CachedRead(defineCache<number, string>({ name: 'one' }))
  async cached(_id: number) {
    return requests.getStore()!.tenant;
  }

  @CachedRead(defineCache<number, string>({ name: 'many' }), { many: true })
  async cachedMany(ids: number[]) {
    return this.batched(ids);
  }

  @CachedForDisplay({ ttl: '1m' })
  async displayed(_id: number) {
    return requests.getStore()!.tenant;
  }

  @CachedRead(plans)
  async read(_id: number) {
    const row = `${requests.getStore()?.tenant ?? 'nobody'} ${version}`;
    await beforeAnswering();
    return row;
  }

  @DelayedEvict(plans)
  async write(_id: number) {
    version++;
  }

  @DelayedEvict(plans, { all: true })
  async writeAll() {
    version++;
  }

  @CachedRead(currencies)
  async readShared(_id: number) {
    return `${requests.getStore()?.tenant ?? 'nobody'} ${version}`;
  }

  @DelayedEvict(currencies)
  async writeShared(_id: number) {
    version++;
  }
}

const READERS = [
  ['@Batched', async (service, id) => (await service.batched([id])).get(id)],
  ['@CachedRead', (service, id) => service.cached(id)],
  ['@CachedRead of many', async (service, id) => (await service.cachedMany([id])).get(id)],
  ['@CachedForDisplay', (service, id) => service.displayed(id)],
] as const;

const servers = useServers({ sharedMysql: true });
const apps: any[] = [];
let id = 0;

async function start(scope?) {
  const app = await startApp({ ...servers, providers: [Plans], breakwater: { scope } });
  apps.push(app);
  await until(() => app.get(Health).report().cache.status === 'up');
  return app;
}

let a: Plans, b: Plans, withoutScope: Plans;
beforeAll(async () => {
  const scope = () => requests.getStore()?.tenant;
  for (const option of [scope, scope, undefined]) await start(option);
  [a, b, withoutScope] = apps.map((app) => app.get(Plans));
});
afterAll(() => Promise.all(apps.map((app) => app.close())));
beforeEach(() => void id++);

describe.each(READERS)('a %s method that reads its tenant from the async context', (_, read) => {
  it('fails at once without scope, for a lone caller too', async () => {
    await expect(as('acme', () => read(withoutScope, id))).rejects.toThrow("'tenant'");
  });

  it('gives each tenant its own with scope, together or one after the other', async () => {
    const tenants = ['acme', 'globex', 'acme', '1:a', '~@', '{x}'];
    for (const service of [a, a, b]) {
      const reading = tenants.map((tenant) => as(tenant, () => read(service, id)));
      expect(await Promise.all(reading)).toEqual(tenants);
    }
  });

  it('refuses a call whose tenant changes before it has run', async () => {
    const reading = as('acme', () => {
      const result = read(a, id);
      requests.getStore()!.tenant = 'globex';
      return result;
    });
    await expect(reading).rejects.toThrow('scope changed');
    expect(await as('acme', () => read(a, id))).toBe('acme');
  });
});

it('still merges the calls of one tenant', async () => {
  batches.length = 0;
  const tenants = ['acme', 'globex', 'acme', 'globex'];
  await Promise.all(tenants.map((tenant, index) => as(tenant, () => a.batched([index]))));
  expect(batches).toEqual(['acme 0,2', 'globex 1,3']);
});

it("runs a batch in another caller's context if the first has changed its tenant", async () => {
  const first = as('acme', () => {
    const result = a.batched([1]);
    requests.getStore()!.tenant = 'globex';
    return result;
  });
  const results = await Promise.all([first, as('acme', () => a.batched([2]))]);
  expect(results.flatMap((result) => [...result.values()])).toEqual(['acme', 'acme']);
});

it('runs a call inside a transaction in its own context, since nobody shares it', async () => {
  const work = () => withoutScope.batched([1]);
  const found = await as('acme', () => apps[2].get(Database).transaction(work));
  expect(found).toEqual(new Map([[1, 'acme']]));
});

describe('an eviction', () => {
  const READS = {
    acme: (service) => as('acme', () => service.read(id)),
    globex: (service) => as('globex', () => service.read(id)),
    nobody: (service) => service.read(id),
  };

  /** Whose entries are loaded again after both deletes, which both instances must agree on. */
  async function reloadedAfter(write) {
    await settle(apps[0]);
    const readAll = (service) => Promise.all(Object.values(READS).map((read) => read(service)));
    await readAll(a);
    await readAll(b);
    await write();
    const seen = await readAll(b);
    await settle(apps[0]);
    expect([await readAll(a), await readAll(b)]).toEqual([seen, seen]);
    return seen.filter((row) => row.endsWith(` ${version}`)).map((row) => row.split(' ')[0]);
  }

  const evictByHand = () => (version++, apps[0].get(Caches).evict('plan', String(id)));

  it.each([
    ['a key', () => a.write(id)],
    ['all', () => a.writeAll()],
    ['a key by hand', evictByHand],
  ])("of %s by a tenant leaves other tenants' entries", async (_, write) => {
    expect(await reloadedAfter(() => as('acme', write))).toEqual(['acme', 'nobody']);
  });

  it.each([
    ['a key', () => a.write(id)],
    ['all', () => a.writeAll()],
    ['a key by hand', evictByHand],
    ['a key, in an app without scope,', () => withoutScope.write(id)],
  ])("of %s by no tenant reaches every tenant's", async (_, write) => {
    expect(await reloadedAfter(write)).toEqual(['acme', 'globex', 'nobody']);
  });

  it("of a key by no tenant leaves the tenants' other keys", async () => {
    expect(await reloadedAfter(() => a.write(-id))).toEqual([]);
  });

  it.each([
    ['a key by no tenant', () => a.write(id)],
    ['all by no tenant', () => a.writeAll()],
    ['a key by that tenant', () => as('acme', () => a.write(id))],
    ['all by that tenant', () => as('acme', () => a.writeAll())],
  ])("of %s overtakes a tenant's slow load", async (_, write) => {
    const [began, gate] = [latch(), latch()];
    beforeAnswering = () => (began.open(), gate.opened);
    const early = READS.acme(b);
    await began.opened;
    beforeAnswering = async () => {};
    await write();
    await settle(apps[0]);
    gate.open();
    await early;
    expect([await READS.acme(b), await READS.acme(a)]).toEqual(Array(2).fill(`acme ${version}`));
  });
});

it('shares a cache that is not scoped among all tenants, whoever writes', async () => {
  expect(await as('acme', () => a.readShared(id))).toBe(`nobody ${version}`);
  await as('globex', () => b.writeShared(id));
  expect(await as('acme', () => a.readShared(id))).toBe(`nobody ${version}`);
});
