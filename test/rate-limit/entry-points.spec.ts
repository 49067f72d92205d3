import { applyDecorators, Controller, Get, Injectable, SetMetadata } from '@nestjs/common';
import { DiscoveryModule, ExternalContextCreator } from '@nestjs/core';
import { Test } from '@nestjs/testing';
import { RateLimitCheck } from '../../src/common/rate-limit/rate-limit-check.js';
import { Aggregated, defineRateLimit, RateLimit, RateLimits } from '../../src/index.js';
import { BreakwaterTestingModule } from '../../src/testing/index.js';
import { startApp } from '../support/app.js';
import { useServers } from '../support/index.js';

// The metadata that @nestjs/graphql, @nestjs/websockets and @nestjs/microservices would set.
const Resolver = (type: string) => SetMetadata('graphql:resolver_type', type);
const ResolveField = SetMetadata('graphql:resolve_property', true);
const SubscribeMessage = SetMetadata('websockets:message_mapping', true);
const MessagePattern = SetMetadata('microservices:pattern', ['find']);

const twice = (name: string) => defineRateLimit({ name, limit: 2, per: '1h' });
const limit = RateLimit(twice('unused'));

describe('a call that is not an HTTP request', () => {
  const servers = useServers({ topology: 'single' });

  @Injectable()
  class Articles {
    @Resolver('Query')
    @RateLimit(twice('by-address'))
    byAddress() {
      return 'found';
    }

    @RateLimit(twice('by-user'), { by: 'user' })
    @Resolver('Mutation')
    byUser() {
      return 'found';
    }

    @Resolver('Query')
    @Aggregated({ timeout: '10s' })
    overview() {
      return { title: async () => 'Tides' };
    }
  }

  let app;
  beforeAll(async () => {
    app = await startApp({ ...servers, providers: [Articles] });
  });
  afterAll(() => app.close());

  /** Calls a method through its guards and interceptors, the way that @nestjs/graphql does. */
  function call(method: string, type: string, ...args: unknown[]) {
    const articles = app.get(Articles);
    const unused = Array(5).fill(undefined);
    const creator = app.get(ExternalContextCreator);
    return creator.create(articles, articles[method], method, ...unused, type)(...args);
  }
  const resolve = (method: string, req?: object) => call(method, 'graphql', {}, {}, { req }, {});
  const outcomeOf = (result: Promise<unknown>) => result.catch((error) => error.getStatus());

  it.each([
    ['byAddress', { ip: '192.0.2.1' }, { ip: '192.0.2.2' }],
    ['byUser', { ip: '192.0.2.1', user: { id: 1 } }, { ip: '192.0.2.1', user: { id: 2 } }],
  ])('is limited in a GraphQL resolver, %s', async (method, one, other) => {
    const outcomes: unknown[] = [];
    for (const req of [one, one, one, other]) outcomes.push(await outcomeOf(resolve(method, req)));
    expect(outcomes).toEqual(['found', 'found', 429, 'found']);
  });

  it('is refused with advice if no HTTP request lies behind it', async () => {
    const advice = /Articles.byAddress found no HTTP request .* RateLimits.enforce\(rule, key\)/;
    await expect(resolve('byAddress', { connectionParams: {} })).rejects.toThrow(advice);
    await expect(resolve('byAddress')).rejects.toThrow(advice);
    await expect(call('byAddress', 'rpc', {}, {}, { req: { ip: '::1' } })).rejects.toThrow(advice);
  });

  it('is limited by RateLimits.enforce, with no response', async () => {
    const rule = twice('by-hand');
    const enforce = () => outcomeOf(app.get(RateLimits).enforce(rule, 'ada'));
    expect([await enforce(), await enforce(), await enforce()]).toEqual([
      undefined,
      undefined,
      429,
    ]);
  });

  it('counts each GraphQL call of one request', async () => {
    const req = { ip: '192.0.2.1', user: { id: 3 } };
    const outcomes = await Promise.all([1, 2, 3].map(() => outcomeOf(resolve('byUser', req))));
    expect(outcomes.sort()).toEqual([429, 'found', 'found']);
  });

  it('keeps apart rules that are given to RateLimits.enforce with one name', async () => {
    const enforce = (limit: number) =>
      outcomeOf(
        app.get(RateLimits).enforce(defineRateLimit({ name: 'plan', limit, per: '1h' }), 1),
      );
    expect([await enforce(5), await enforce(1), await enforce(1)]).toEqual([
      undefined,
      undefined,
      429,
    ]);
  });

  it.each([
    [undefined, 'got the key undefined'],
    [null, 'got the key null'],
    [NaN, 'got the key NaN'],
    [Promise.resolve('ada'), 'cannot compare its key'],
  ])('is refused by RateLimits.enforce with the key %p', async (key, message) => {
    await expect(app.get(RateLimits).enforce(twice('bad-key'), key)).rejects.toThrow(message);
  });

  it.each(['graphql', 'ws', 'rpc'])('gets its @Aggregated parts, in a %s call', async (type) => {
    expect(await call('overview', type, {}, {})).toEqual({ title: 'Tides', degraded: [] });
  });

  it('stops an app from starting if nothing would limit it', async () => {
    @Injectable()
    class Mailer {
      @limit
      send() {}
    }
    await expect(startApp({ ...servers, providers: [Mailer] })).rejects.toThrow(
      '@RateLimit cannot limit Mailer.send, which is a plain method.',
    );
  });
});

describe('start-up', () => {
  async function start(onClass: any[], onFind: any[], onOther: any[] = []) {
    @applyDecorators(...onClass)
    class Things {
      @applyDecorators(...onFind)
      find() {}

      @applyDecorators(...onOther)
      other() {}
    }
    const isController = Reflect.hasMetadata('path', Things);
    const testing = await Test.createTestingModule({
      imports: [BreakwaterTestingModule.forRoot(), DiscoveryModule],
      controllers: isController ? [Things] : [],
      providers: [
        RateLimitCheck,
        { provide: 'bare', useValue: Object.create(null) },
        ...(isController ? [] : [Things]),
      ],
    }).compile();
    await (await testing.init()).close();
  }

  const NEITHER: [string, any[]][] = [
    ['a plain method', []],
    ['a GraphQL field resolver', [ResolveField]],
    ['a GraphQL subscription', [Resolver('Subscription')]],
  ];
  const MESSAGES: [string, any[]][] = [
    ['a WebSocket message handler', [SubscribeMessage]],
    ['a microservice handler', [MessagePattern]],
    ['a microservice handler', [MessagePattern, Get()]],
  ];

  it.each([...NEITHER, ...MESSAGES])('refuses @RateLimit on %s', async (what, marks) => {
    await expect(start([Resolver('Thing')], [limit, ...marks])).rejects.toThrow(
      `@RateLimit cannot limit Things.find, which is ${what}.`,
    );
  });

  it.each(MESSAGES)('refuses @RateLimit on a class that also has %s', async (what, marks) => {
    await expect(start([Controller(), limit], marks, [Get()])).rejects.toThrow(what);
  });

  it('refuses @RateLimit on a provider that Nest never calls', async () => {
    await expect(start([limit], [])).rejects.toThrow('@RateLimit has nothing to limit in Things.');
  });

  it.each([
    { limit: 3, per: '1h' },
    { limit: 2, per: '1m' },
  ] as const)('refuses a second rule with the same name and %j', async (allowance) => {
    const rival = RateLimit(defineRateLimit({ name: 'unused', ...allowance }));
    await expect(start([Controller(), limit], [Get(), limit, rival])).rejects.toThrow(
      'Two rate limits are named "unused", on Things and Things.find',
    );
  });

  it.each(NEITHER)('refuses @Aggregated on %s', async (what, marks) => {
    await expect(start([], [Aggregated(), ...marks])).rejects.toThrow(
      `@Aggregated cannot load the parts of Things.find, which is ${what}.`,
    );
  });

  it.each<[string, any[], any[], any[]]>([
    ['@RateLimit on a controller with a helper method', [Controller(), limit], [Get()], []],
    ['@RateLimit on a controller with no routes yet', [Controller(), limit], [], []],
    ['@RateLimit on a resolver with a field', [limit], [Resolver('Query')], [ResolveField]],
    ['@RateLimit in a resolver of the type Query', [Resolver('Query')], [limit], []],
    [
      'a rule that is defined twice alike',
      [Controller(), limit],
      [Get(), RateLimit(twice('unused'))],
      [],
    ],
    ['@Aggregated on a gateway', [], [Aggregated(), SubscribeMessage], []],
    ['@Aggregated in a microservice', [Controller()], [Aggregated(), MessagePattern], []],
  ])('accepts %s', (_, onClass, onFind, onOther) => start(onClass, onFind, onOther));
});
