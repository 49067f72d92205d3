import { setTimeout as sleep } from 'node:timers/promises';
import { BadRequestException, Controller, Get, Logger, Sse, UseGuards } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { of } from 'rxjs';
import { defineRateLimit, RateLimit, RateLimits } from '../../src/index.js';
import { controllerOf } from '../http/routes.js';
import { hostModule } from '../support/app.js';
import { createApi, reservePort, useServers } from '../support/index.js';

const servers = useServers({ topology: 'single' });

const once = (name: string) => defineRateLimit({ name, limit: 1, per: '1h' });

const signsInAs = (idOf: (who: string) => unknown) =>
  UseGuards({
    canActivate(context) {
      const request = context.switchToHttp().getRequest();
      const { who } = request.headers;
      request.user = { id: idOf(who), org: `org-${who}` };
      return who !== 'intruder';
    },
  });
const SignsIn = signsInAs((who) => who);

const BY_USER = {
  user: 'user',
  reading: (request) => request.user.org,
  optional: (request) => request.user?.org,
} as const;
const PLACES = {
  above: (limit) => ({ onMethod: [limit, SignsIn] }),
  beneath: (limit) => ({ onMethod: [SignsIn, limit] }),
  class: (limit) => ({ onMethod: [SignsIn], onClass: [limit] }),
};
const ROUTES = { get: Get(), sse: Sse() };

const arrangements = Object.keys(ROUTES).flatMap((route) =>
  Object.keys(BY_USER).flatMap((by) =>
    Object.keys(PLACES).map((place) => ({ route, by, place, path: `${route}-${by}-${place}` })),
  ),
);
const arranged = arrangements.map(({ route, by, place, path }) => {
  const { onMethod, onClass } = PLACES[place](RateLimit(once(path), { by: BY_USER[by] }));
  const method = () => of({ data: 'news' });
  return controllerOf(path, { onMethod: [ROUTES[route], ...onMethod], onClass, method });
});

@Controller()
class Keys {
  @Get('bytes')
  @signsInAs((who) => Buffer.from(who, 'hex'))
  @RateLimit(once('bytes'), { by: 'user' })
  bytes() {}

  @Get('object')
  @signsInAs((who) => ({ who }))
  @RateLimit(once('object'), { by: 'user' })
  object() {}

  @Get('guesses')
  @SignsIn
  @RateLimit(once('guesses'), { by: (request: any) => request.headers.who })
  guesses() {}

  @Get('reading')
  @RateLimit(once('reading'), { by: BY_USER.reading })
  reading() {}

  @Get('optional')
  @RateLimit(once('optional'), { by: BY_USER.optional })
  optional() {}

  @Get('refusing')
  @RateLimit(once('refusing'), {
    by() {
      throw new BadRequestException();
    },
  })
  refusing() {}
}

const shared = once('shared');

@Controller('twice')
@RateLimit(shared)
class Twice {
  // With no user, all three limits have the address as their key.
  @Get()
  @RateLimit(shared)
  @RateLimit(shared, { by: 'user' })
  find() {}
}

describe.each([
  ['Express', ExpressAdapter],
  ['Fastify', FastifyAdapter],
])('on %s', (keyPrefix, Adapter) => {
  let app, api, place;

  beforeAll(async () => {
    const controllers = [...arranged, Keys, Twice];
    const root = await hostModule({ ...servers, controllers, breakwater: { keyPrefix } });
    app = await NestFactory.create(root, new Adapter(), { logger: false });
    place = await reservePort();
    await app.listen(place.port, '127.0.0.1');
    api = createApi(await app.getUrl());
  });
  afterEach(() => jest.restoreAllMocks());
  afterAll(async () => {
    api.close();
    await app.close();
    place.release();
  });

  async function statuses(path: string, ...callers: string[]) {
    const seen: number[] = [];
    for (const who of callers) seen.push((await api.get(path, { headers: { who } })).status);
    return seen;
  }

  it.each(arrangements)(
    'gives each user an allowance: $route, by $by, $place',
    async ({ path }) => {
      expect(await statuses(`/${path}`, 'ada', 'bo', 'ada')).toEqual([200, 200, 429]);
    },
  );

  it('holds back the headers of an @Sse route until its request is counted', async () => {
    const limits = app.get(RateLimits);
    const enforce = limits.enforce.bind(limits);
    // Equal timers fire in order, so the second fires after Nest's, which sends the headers.
    jest.spyOn(limits, 'enforce').mockImplementation(async (...args) => {
      await sleep(0);
      await sleep(0);
      return enforce(...args);
    });
    const open = () => api.get('/sse-user-beneath', { headers: { who: 'cy' } });
    expect(await open()).toMatchObject({
      headers: { ratelimit: expect.stringContaining('r=0') },
      body: expect.stringContaining('data: news'),
    });
    expect((await open()).status).toBe(429);
  });

  it.each(['/bytes', '/object'])('tells apart ids that print alike, on %s', async (path) => {
    expect(await statuses(path, '80', '81', '80')).toEqual([200, 200, 429]);
  });

  it('counts a request that a later guard refuses, if the key needs no guard', async () => {
    expect(await statuses('/guesses', 'intruder', 'intruder')).toEqual([403, 429]);
  });

  it.each([
    ['/reading', /rate limit "reading" failed after all guards: .* Add the guard/],
    ['/optional', /Rate limit "optional" got the key undefined, .* Give every request a key/],
  ])('refuses %s with advice, since no guard gives it a key', async (path, advice) => {
    const logged = jest.spyOn(Logger.prototype, 'error');
    expect(await statuses(path, 'ada')).toEqual([500]);
    expect(String(logged.mock.calls[0][0])).toMatch(advice);
  });

  it('answers with the HTTP error that a function throws', async () => {
    expect(await statuses('/refusing', 'ada')).toEqual([400]);
  });

  it('counts a request once, however often its class and method name the rule', async () => {
    const { status, headers } = await api.get('/twice');
    expect([status, headers['ratelimit-policy']]).toEqual([200, '"shared";q=1;w=3600']);
    expect((await api.get('/twice')).status).toBe(429);
  });
});
