import { Injectable, mixin, Scope } from '@nestjs/common';
import { DataSource } from 'typeorm';
import {
  CachedForDisplay,
  CachedRead,
  defineCache,
  Locked,
  Periodic,
  WarmKeys,
} from '../../src/index.js';
import { startApp } from '../support/app.js';
import { until, useServers } from '../support/index.js';

const servers = useServers();

describe('subclasses of one base', () => {
  abstract class Listing {
    @CachedForDisplay({ ttl: '1m' })
    async newest() {
      return this.constructor.name;
    }

    @Locked({ ifHeld: 'skip' })
    async rebuild(work): Promise<void> {
      await work();
    }
  }
  @Injectable()
  class Invoices extends Listing {}
  @Injectable()
  class Articles extends Listing {}
  @Injectable()
  class Drafts extends Listing {
    @Locked({ ifHeld: 'skip' })
    override async rebuild(work): Promise<void> {
      await super.rebuild(work);
    }
  }

  let app;
  beforeAll(
    async () => (app = await startApp({ ...servers, providers: [Invoices, Articles, Drafts] })),
  );
  afterAll(() => app.close());

  it('have their own entries for display', async () => {
    expect(await app.get(Invoices).newest()).toBe('Invoices');
    expect(await app.get(Articles).newest()).toBe('Articles');
  });

  it('have their own locks', async () => {
    const work = jest.fn();
    await app.get(Invoices).rebuild(() => app.get(Articles).rebuild(work));
    expect(work).toHaveBeenCalledTimes(1);
  });

  it('do not shut themselves out by calling super', async () => {
    const work = jest.fn();
    await app.get(Drafts).rebuild(work);
    expect(work).toHaveBeenCalledTimes(1);
  });
});

it('shares a lock between apps on a class that mixin() has renamed in each', async () => {
  const startOne = async () => {
    class Mixed {
      @Locked({ ifHeld: 'skip' })
      async run(work): Promise<void> {
        await work();
      }
    }
    const app = await startApp({ ...servers, providers: [mixin(Mixed)] });
    return { app, mixed: app.get(Mixed) };
  };
  const [a, b] = [await startOne(), await startOne()];
  const [outer, inner] = [jest.fn(() => b.mixed.run(inner)), jest.fn()];
  await a.mixed.run(outer).finally(() => Promise.all([a.app.close(), b.app.close()]));
  expect([outer, inner].map(({ mock }) => mock.calls.length)).toEqual([1, 0]);
});

it.each([
  ['CachedForDisplay', CachedForDisplay()],
  ['Locked', Locked()],
])('refuses two classes of one name, whose keys @%s would mix', async (decorator, Decorate) => {
  const providers = [1, 2].map(() => {
    @Injectable()
    class Stats {
      @Decorate async top() {}
    }
    return Stats;
  });
  await expect(startApp({ ...servers, providers })).rejects.toThrow(
    `@${decorator} cannot tell two methods named Stats.top apart`,
  );
});

describe('a provider that depends on a request-scoped one', () => {
  @Injectable({ scope: Scope.REQUEST })
  class Tenant {}
  const titles = defineCache<number, string>({
    name: 'title',
    table: { name: 'titles', key: 'id' },
  });

  beforeAll(() => servers.mysql.query('CREATE TABLE titles (id INT PRIMARY KEY, title TEXT)'));

  it("has its cache's table followed", async () => {
    @Injectable()
    class Titles {
      loads = 0;

      constructor(
        readonly tenant: Tenant,
        private readonly dataSource: DataSource,
      ) {}

      @CachedRead(titles)
      async find(id: number): Promise<string | null> {
        this.loads++;
        return (await this.dataSource.query('SELECT title FROM titles WHERE id = ?', [id]))[0]
          .title;
      }
    }
    await servers.mysql.query("INSERT INTO titles VALUES (1, 'old')");
    const app = await startApp({ ...servers, providers: [Tenant, Titles] });
    try {
      const service = await app.resolve(Titles);
      await until(async () => service.loads === (await service.find(1).then(() => service.loads)));
      await servers.mysql.query("UPDATE titles SET title = 'new'");
      await until(async () => (await service.find(1)) === 'new');
    } finally {
      await app.close();
    }
  });

  it.each([
    ['Periodic', Periodic('1s')],
    ['WarmKeys', WarmKeys(titles)],
  ])('is refused a @%s method, which would never run', async (_, Decorate: any) => {
    @Injectable()
    class Jobs {
      constructor(readonly tenant: Tenant) {}

      @Decorate async run() {}
    }
    await expect(startApp({ ...servers, providers: [Tenant, Jobs] })).rejects.toThrow(
      /cannot call Jobs.run, .* singleton/,
    );
  });
});
