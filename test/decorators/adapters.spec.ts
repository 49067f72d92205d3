import { Controller, Get, Injectable, Param, UseGuards } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import {
  CachedForDisplay,
  defineRateLimit,
  Locked,
  RateLimit,
  RedisConnections,
  Transactional,
} from '../../src/index.js';
import { hostModule } from '../support/app.js';
import { createApi, reservePort, startLink, until, useServers } from '../support/index.js';

const perKey = defineRateLimit({ name: 'per-key', limit: 3, per: '1m' });
const perAddress = defineRateLimit({ name: 'per-address', limit: 1000, per: '1h' });
const perUser = defineRateLimit({ name: 'per-user', limit: 1, per: '1h' });
let loads = 0;

@Injectable()
class Closed {
  canActivate = () => false;
}

@Injectable()
class SignsIn {
  canActivate(context) {
    const request = context.switchToHttp().getRequest();
    request.userId = request.params.user;
    return true;
  }
}

@Controller()
class Routes {
  @Locked()
  @Transactional()
  @UseGuards(Closed)
  @Get('guard-beneath')
  async guardBeneath() {}

  @Get('guard-above')
  @UseGuards(Closed)
  @Transactional()
  async guardAbove() {}

  @Get('limited/:key')
  @RateLimit(perAddress)
  @RateLimit(perKey, { by: (request: any) => request.params.key })
  limited() {}

  @Get('as/:user')
  @UseGuards(SignsIn)
  @RateLimit(perUser, { by: 'user' })
  asUser() {}

  @CachedForDisplay({ ttl: '1m' })
  @Get('display/:key')
  async display(@Param('key') key: string) {
    return { key, load: ++loads };
  }
}

const servers = useServers();

describe.each([
  ['Express', ExpressAdapter],
  ['Fastify', FastifyAdapter],
])('on %s', (name, Adapter) => {
  let link, a, b;

  async function listen() {
    const root = await hostModule({ ...servers, redis: link, controllers: [Routes] });
    const app = await NestFactory.create(root, new Adapter(), { logger: false });
    const { port, release } = await reservePort();
    await app.listen(port, '127.0.0.1');
    const api = createApi(await app.getUrl());
    const connected = () => until(() => app.get(RedisConnections).cache.isUp);
    return { get: api.get, connected, close: () => (api.close(), app.close().then(release)) };
  }

  beforeAll(async () => {
    link = await startLink(servers.redis);
    [a, b] = await Promise.all([listen(), listen()]);
  });
  beforeEach(() => Promise.all([a.connected(), b.connected()]));
  afterAll(async () => {
    await Promise.all([a.close(), b.close()]);
    await link.stop();
  });

  async function statuses(path, ...apps) {
    const seen: number[] = [];
    for (const app of apps) seen.push((await app.get(path)).status);
    return seen;
  }

  it.each(['/guard-beneath', '/guard-above'])(
    'keeps the route and the guard of %s',
    async (path) => {
      expect((await a.get(path)).status).toBe(403);
    },
  );

  it('shares a rate limit between instances, and says when to come back', async () => {
    const path = `/limited/${name}`;
    expect(await statuses(path, a, b, a, b)).toEqual([200, 200, 200, 429]);
    const { headers } = await a.get(path);
    expect(headers['ratelimit']).toBe(`"per-key";r=0;t=${headers['retry-after']}`);
    expect(Number(headers['retry-after'])).toBeLessThanOrEqual(60);
    const other = await a.get(`${path}-other`);
    expect(other.headers['ratelimit-policy']).toBe(
      '"per-key";q=3;w=60, "per-address";q=1000;w=3600',
    );
  });

  it('counts by the user whom a guard written above the limit names', async () => {
    expect(await statuses(`/as/ada-${name}`, a, b)).toEqual([200, 429]);
    expect(await statuses(`/as/bo-${name}`, a)).toEqual([200]);
  });

  it('shares a figure for display between instances, whatever text it holds', async () => {
    const key = `_function_${name}|()=>1`;
    const path = `/display/${encodeURIComponent(key)}`;
    const { body } = await a.get(path);
    expect(body).toEqual({ key, load: loads });
    expect((await b.get(path)).body).toEqual(body);
  });

  it.each(['cut', 'stall'])(
    'limits locally and still displays, when the link to Redis is %s',
    async (fault) => {
      link[fault]();
      expect(await statuses(`/limited/${name}-${fault}`, a, a, a, a)).toEqual([200, 200, 200, 429]);
      expect((await a.get(`/display/${fault}`)).body).toEqual({ key: fault, load: loads });
      link.heal();
      await a.connected();
      // Asked once: only Redis knows that this key is used up, but polls would use it up here too.
      expect((await a.get(`/limited/${name}`)).status).toBe(429);
    },
  );
});
