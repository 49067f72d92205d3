import { Controller, Get, Inject, Injectable, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import {
  Aggregated,
  Batched,
  BreakwaterModule,
  CachedForDisplay,
  CachedRead,
  Calendar,
  Counters,
  Database,
  DeadLetters,
  defineCache,
  defineRateLimit,
  defineWriteBuffer,
  DelayedEvict,
  Drains,
  InBackground,
  Locked,
  MayLag,
  Migrations,
  Periodic,
  Presences,
  RateLimit,
  RowChanges,
  Transactional,
  WriteBuffers,
} from '../../src/index.js';
import { latch, startRedis, until } from '../support/index.js';
import { startModule, startOnRedis } from './support.js';

let redis;
beforeAll(async () => (redis = await startRedis({ durable: false })));
afterAll(() => redis.stop());

const clients = async () => (await redis.call('CLIENT', 'LIST')).trim().split('\n').length;

describe('with dataSource: false', () => {
  @Controller()
  class Everything {
    batches: number[][] = [];
    loads = 0;
    ticks = 0;

    constructor(readonly calendar: Calendar) {}

    @Batched()
    async double(ids: number[]) {
      this.batches.push(ids);
      return new Map(ids.map((id) => [id, id * 2]));
    }

    @CachedForDisplay({ ttl: '1m' })
    async figure() {
      return ++this.loads;
    }

    @Locked({ ifHeld: 'skip' })
    async alone(work): Promise<void> {
      await work();
    }

    @Periodic(10)
    async tick() {
      this.ticks++;
    }

    @Get('page')
    @RateLimit(defineRateLimit({ name: 'page', limit: 1, per: '1m' }))
    @Aggregated({ timeout: '30s' })
    page() {
      return { fine: () => 1, failing: () => Promise.reject(new Error('no')) };
    }
  }

  let app, host: Everything;
  beforeAll(async () => {
    @Module({
      imports: [
        BreakwaterModule.forRootAsync({
          dataSource: false,
          useFactory: () => ({ redisUrl: redis.url }),
        }),
      ],
      controllers: [Everything],
    })
    class HostModule {}
    app = await NestFactory.create(HostModule, { logger: false, abortOnError: false });
    await app.listen(0, '127.0.0.1');
    host = app.get(Everything);
  });
  afterAll(() => app.close());

  it('batches', async () => {
    const results = await Promise.all([host.double([1]), host.double([2])]);
    expect(results).toEqual([new Map([[1, 2]]), new Map([[2, 4]])]);
    expect(host.batches).toEqual([[1, 2]]);
  });

  it('caches for display', async () => {
    expect([await host.figure(), await host.figure()]).toEqual([1, 1]);
  });

  it('locks', async () => {
    const [held, done, second] = [latch(), latch(), jest.fn()];
    const holding = host.alone(() => (held.open(), done.opened));
    await held.opened;
    await host.alone(second);
    done.open();
    await holding;
    expect(second).not.toHaveBeenCalled();
  });

  it('runs periodic methods', async () => {
    expect(await until(() => host.ticks >= 2)).toBe(true);
  });

  it('aggregates and limits a route', async () => {
    const url = `${await app.getUrl()}/page`;
    expect(await (await fetch(url)).json()).toEqual({
      fine: 1,
      failing: null,
      degraded: ['failing'],
    });
    expect((await fetch(url)).status).toBe(429);
  });

  it('keeps one connection, since it has no cache', async () => {
    expect(await clients()).toBe(2);
  });
});

describe('the start-up names what needs MySQL', () => {
  const decorated = (decorator) => {
    class Payments {
      @decorator
      async pay() {}
    }
    return { providers: [Payments] };
  };
  const injecting = (service) => {
    @Injectable()
    class Payments {
      constructor(@Inject(service) readonly it) {}
    }
    return { providers: [Payments] };
  };

  class Create1900000000000 {
    async up() {}
  }
  @Migrations(Create1900000000000)
  @Module({})
  class Payments {}

  const followed = defineCache({ name: 'followed', table: { name: 'articles', key: 'id' } });
  const buffer = defineWriteBuffer({ name: 'likes', key: String });

  it.each([
    ['Payments uses @Transactional', decorated(Transactional())],
    ['Payments uses @Transactional, @InBackground', decorated(InBackground())],
    ['Payments uses @Transactional, @InBackground or @MayLag', decorated(MayLag())],
    ['Payments uses @DelayedEvict() with no arguments', decorated(DelayedEvict())],
    ['Payments.pay uses @Drains', decorated(Drains(buffer))],
    ['Payments uses @Migrations', { imports: [Payments] }],
    ['The cache "followed" names a table', decorated(CachedRead(followed))],
    ['Payments uses Database', injecting(Database)],
    ['Payments uses Counters', injecting(Counters)],
    ['Payments uses RowChanges', injecting(RowChanges)],
    ['Payments uses Presences', injecting(Presences)],
    ['Payments uses WriteBuffers', injecting(WriteBuffers)],
    ['Payments uses DeadLetters', injecting(DeadLetters)],
    ['uses Counters', { providers: [{ provide: 'it', inject: [Counters], useFactory: String }] }],
  ])('%s', async (subject, metadata) => {
    const { message } = await startOnRedis(redis, metadata).then(
      (app) => app.close(),
      (error) => error,
    );
    expect(message).toContain(subject);
    expect(message).toMatch(/needs MySQL.*dataSource: false/);
    await until(async () => (await clients()) === 1);
  });

  it.each([{ guardedPoolSize: 5 }, { replicaUrls: ['mysql://replica/app'] }])(
    'in the options %j',
    async (options) => {
      await expect(startOnRedis(redis, {}, options)).rejects.toThrow(
        `${Object.keys(options)[0]}, which needs MySQL`,
      );
    },
  );
});

it('tells an app with no data source about dataSource: false', async () => {
  const imports = [BreakwaterModule.forRoot({ redisUrl: redis.url })];
  await expect(startModule({ imports })).rejects.toThrow(
    /no TypeORM data source named "default".*dataSource: false/,
  );
});
