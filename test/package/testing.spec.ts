import { Controller, Get, Injectable } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import {
  Aggregated,
  Batched,
  CachedForDisplay,
  CachedRead,
  Counters,
  Database,
  defineCache,
  defineCounter,
  defineRateLimit,
  defineWriteBuffer,
  DelayedEvict,
  Drains,
  Locked,
  RateLimit,
  Transactional,
  WriteBuffers,
} from '../../src/index.js';
import { BreakwaterTestingModule, passThrough, settle } from '../../src/testing/index.js';
import { hostModule, startApp } from '../support/app.js';
import { createApi, reservePort, useServers } from '../support/index.js';

const titles = defineCache<number, string>({ name: 'titles' });

@Injectable()
class Titles {
  title = 'Old';

  @CachedRead(titles, { many: true })
  @Batched()
  async findMany(ids: number[]) {
    return new Map(ids.map((id) => [id, this.title]));
  }

  @Locked()
  @DelayedEvict(titles)
  async rename(_id: number, title: string) {
    this.title = title;
  }

  @CachedForDisplay()
  async latest() {
    return this.title;
  }
}

@Injectable()
class Ledger {
  constructor(private readonly database: Database) {}

  @Transactional()
  async read() {
    return this.database.query('SELECT 1');
  }
}

@Controller()
class PageController {
  constructor(private readonly titles: Titles) {}

  @Get()
  @RateLimit(defineRateLimit({ name: 'once', limit: 1, per: '1h' }))
  @Aggregated({ timeout: '30s' })
  page() {
    return { latest: () => this.titles.latest() };
  }
}

async function expectPlainCalls(service: Titles) {
  expect(await service.findMany([1])).toEqual(new Map([[1, 'Old']]));
  await service.rename(2, 'New');
  expect(await service.findMany([1])).toEqual(new Map([[1, 'New']]));
  expect(await service.latest()).toBe('New');
}

describe('with no servers', () => {
  const compile = (metadata) =>
    Test.createTestingModule({
      imports: [BreakwaterTestingModule.forRoot()],
      ...metadata,
    }).compile();

  it('passThrough has the decorators of one instance just call their methods', async () => {
    await expectPlainCalls(passThrough(new Titles()));
    await expect(new Titles().latest()).rejects.toThrow('passThrough()');
  });

  it('the testing module does so for every provider', async () => {
    await expectPlainCalls((await compile({ providers: [Titles] })).get(Titles));
  });

  it('lets a test stand in for a service that a decorator uses too', async () => {
    const database = { provide: Database, useValue: { query: async () => ['row'] } };
    const testing = await compile({ providers: [Ledger, database] });
    expect(await testing.get(Ledger).read()).toEqual(['row']);
  });

  it('serves pages, with rate limits off', async () => {
    const testing = await compile({ providers: [Titles], controllers: [PageController] });
    const { port, release } = await reservePort();
    const app = testing.createNestApplication();
    await app.listen(port, '127.0.0.1');
    const api = createApi(await app.getUrl());
    const bodies = [(await api.get('/')).body, (await api.get('/')).body];
    api.close();
    await app.close();
    release();
    expect(bodies).toEqual(Array(2).fill({ latest: 'Old', degraded: [] }));
  });
});

describe('with servers', () => {
  const servers = useServers({ sharedMysql: true });
  const likes = defineWriteBuffer<number>({ name: 'likes', key: (id) => id, drainAfter: '1h' });
  const stored = defineCounter({ name: 'stored' });

  @Injectable()
  class Likes {
    constructor(private readonly counters: Counters) {}

    @Drains(likes)
    async store(writes) {
      await this.counters.add(stored, 'likes', writes.length);
    }
  }

  it('settle says at once that a testing module has not been started', async () => {
    const testing = await Test.createTestingModule({
      imports: [await hostModule(servers)],
    }).compile();
    await expect(settle(testing)).rejects.toThrow('Await its init() first');
    await testing.close();
  });

  it('settle drains a buffer, and flushes what the drain counted', async () => {
    const app = await startApp({ ...servers, providers: [Likes] });
    try {
      for (const id of [1, 2, 3]) {
        expect(await app.get(WriteBuffers).append(likes, id)).toBe('pending');
      }
      await settle(app);
      expect(await app.get(Counters).total(stored, 'likes')).toBe(3);
    } finally {
      await app.close();
    }
  });
});
