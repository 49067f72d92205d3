import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { Controller, Get, Header, Logger, Module, Post, Res } from '@nestjs/common';
import { ForDisplay, Problem, Public, WithEtag } from '../../src/common/http/index.js';
import { readConfig } from '../../src/config.js';
import { Caches } from '../../src/index.js';
import { productCache } from '../../src/modules/products/index.js';
import { StockService } from '../../src/modules/stock/index.js';
import { createApp } from '../../src/server/create-app.js';
import { answerWhileStarting } from '../../src/server/while-starting.js';
import { controllerOf } from '../http/routes.js';
import {
  ADMIN_TOKEN,
  createApi,
  createProduct,
  createShoppers,
  reservePort,
  START_TIMEOUT_MS,
  stopAll,
  temporaryFolder,
  until,
  useServers,
} from '../support/index.js';

Logger.overrideLogger(false);
const started: { stop(): Promise<void> }[] = [];
afterAll(() => stopAll(started));
const servers = useServers({ sharedMysql: true, topology: 'single' });

const NEVER = 'private, no-store';
const AFTER_ASKING = 'no-cache, max-age=0';
const A_SECOND = 'public, max-age=1, must-revalidate, stale-while-revalidate=0';
const STOREFRONT = 'https://shop.example';

/** The shop's reads that a cache may keep. Any other route must forbid it. */
const KEPT = {
  '/v1/stock': A_SECOND,
  '/v1/products/:id/stats': A_SECOND,
  '/v1/products/:id/line': A_SECOND,
  '/v1/leaderboards/views': A_SECOND,
  '/v1/leaderboards/sales': A_SECOND,
  '/v1/products': AFTER_ASKING,
  '/v1/products/:id': AFTER_ASKING,
  '/v1/products/:id/variants': AFTER_ASKING,
  '/v1/users/:id': AFTER_ASKING,
  '/console': AFTER_ASKING,
  '/console/*': AFTER_ASKING,
};

@Controller('added')
@Public()
class Added {
  @Get('plain')
  plain() {
    return {};
  }

  @Get('raw')
  raw(@Res() reply) {
    reply.hijack().raw.end('raw');
  }

  @Get('own')
  @ForDisplay()
  @WithEtag()
  @Header('Cache-Control', 'max-age=60')
  own() {
    return {};
  }

  @Get('own-but-failed')
  @Header('Cache-Control', 'max-age=60')
  ownButFailed() {
    throw Problem.notFound('thing');
  }

  @Get('tagged')
  @ForDisplay()
  @WithEtag()
  tagged() {
    return { degraded: [] };
  }

  @Get('degraded')
  @ForDisplay()
  degraded() {
    return { degraded: ['part'] };
  }

  @Get('cookie')
  @ForDisplay()
  @Header('Set-Cookie', 'visitor=1')
  cookie() {
    return {};
  }

  @Get('gone')
  @ForDisplay()
  gone(@Res() reply) {
    reply.code(410).send({});
  }
}

async function create(controller) {
  @Module({ controllers: [controller] })
  class AddedModule {}
  const { dir, remove } = await temporaryFolder('data');
  const env = { DATABASE_URL: servers.mysql.url, REDIS_URL: servers.redis.url, DATA_DIR: dir };
  const access = { CORS_ORIGINS: STOREFRONT, RATE_LIMIT: 'off', PUBLIC_PROFILES: 'on' };
  const config = readConfig({ ...env, ...access, ADMIN_TOKEN });
  const app = await createApp(config, { imports: [AddedModule] });
  started.push({ stop: () => app.close().finally(remove) });
  return app;
}

let app, api, productId, shopper;
const routes: { method: string; url: string }[] = [];
const policyOf = async (answer) => (await answer).headers['cache-control'];

beforeAll(async () => {
  app = await create(Added);
  const fastify = app.getHttpAdapter().getInstance();
  fastify.addHook('onRoute', ({ method, url }) => routes.push({ method, url }));
  fastify.addHook('onRequest', async ({ headers }, reply) => {
    if (headers.lifetime) reply.header('cache-control', headers.lifetime);
  });
  await app.listen(0, '127.0.0.1');
  api = createApi(await app.getUrl());
  started.push({ stop: async () => api.close() });
  const saleWindow = { opensAt: '2100-01-01T00:00:00Z', closesAt: '2100-01-02T00:00:00Z' };
  const reservationWindow = { ...saleWindow, opensAt: '2099-01-01T00:00:00Z' };
  const line = { allocation: 'line', saleWindow, reservationWindow };
  productId = (await createProduct(api, line)).id;
  [shopper] = await createShoppers(api, 1);
}, START_TIMEOUT_MS);

function pathOf(url: string): string {
  if (url === '/v1/stock') return `${url}?productIds=${productId}`;
  return url
    .replace('products/:id', `products/${productId}`)
    .replace('users/:id', `users/${shopper.id}`)
    .replace('console/*', 'console/api.js')
    .replace(/:\w+/g, '999');
}

describe("the shop's routes", () => {
  it('forbid keeping any response, except those of the public reads', async () => {
    const others = routes.filter(
      ({ method, url }) => !url.startsWith('/added') && !(url in KEPT && /GET|HEAD/.test(method)),
    );
    const seen = new Set<string>();
    for (const { method, url } of others) {
      // A write is sent with no token, so that it changes nothing that later requests need.
      const tokens = /GET|HEAD/.test(method) ? [shopper.token, ADMIN_TOKEN] : [];
      for (const token of [undefined, ...tokens]) {
        const answer = await api[method.toLowerCase()](pathOf(url), { token });
        expect([method, url, await policyOf(answer)]).toEqual([method, url, NEVER]);
        seen.add(`${answer.status} ${url}`);
      }
    }
    const admin = '200 /v1/admin/products/:id';
    expect([...seen]).toEqual(
      expect.arrayContaining(['200 /v1/me', '401 /v1/me', '200 /health/ready', '200 /metrics']),
    );
    expect([...seen]).toEqual(expect.arrayContaining([admin, `${admin}/orders.csv`]));
  });

  it.each(Object.entries(KEPT))('let a cache keep %s, for each origin', async (url, policy) => {
    for (const method of ['get', 'head', 'get']) {
      const { status, headers } = await api[method](pathOf(url));
      expect({ status, ...headers }).toMatchObject({ status: 200, 'cache-control': policy });
      expect(headers.vary).toBe('Origin');
      expect(headers['x-request-id']).toBeUndefined();
      if (policy !== AFTER_ASKING) continue;
      const again = await api[method](pathOf(url), { headers: { 'if-none-match': headers.etag } });
      expect(again).toMatchObject({ status: 304, headers: { 'cache-control': policy } });
    }
  });

  it('do not share a figure that was asked for with a token', async () => {
    expect(await policyOf(api.get(pathOf('/v1/stock'), { token: shopper.token }))).toBe(NEVER);
  });

  it('do not let a cache keep stock that could not be read', async () => {
    const unread = { items: [], missing: [], unavailable: [productId] };
    jest.spyOn(app.get(StockService), 'availability').mockResolvedValueOnce(unread);
    // No other test asks for this list, so no ready-made answer stands in for the service's.
    const answer = await api.get(`${pathOf('/v1/stock')},987654`);
    expect(answer).toMatchObject({ status: 200, headers: { 'cache-control': NEVER } });
  });

  it("keep a hook's own header on a ready-made answer", async () => {
    const read = (headers) => api.get(`/v1/products/${productId}`, { headers });
    await until(async () => (await read({})) && app.get(Caches).peek(productCache, productId));
    expect(await policyOf(read({ lifetime: 'max-age=5' }))).toBe('max-age=5');
  });
});

describe('what no controller answers', () => {
  it.each([
    ['no route', 'GET /nothing HTTP/1.1\r\nHost: a', 404, NEVER],
    ['a bad URL', 'GET /v1/products/%zz HTTP/1.1\r\nHost: a', 400, NEVER],
    ['bytes that are not HTTP', 'GET /a b HTTP/1.1\r\nHost: a', 400, NEVER],
    ['no Host', 'GET /v1/products HTTP/1.1', 400, NEVER],
    ['an unknown expectation', 'GET /v1/products HTTP/1.1\r\nHost: a\r\nExpect: x', 417, NEVER],
    ['a preflight', `OPTIONS /v1/me HTTP/1.1\r\nHost: a\r\nOrigin: ${STOREFRONT}`, 204, NEVER],
    ['the docs', 'GET /docs HTTP/1.1\r\nHost: a', 200, NEVER],
    ['OpenAPI', 'GET /openapi.json HTTP/1.1\r\nHost: a', 200, NEVER],
    ["the docs' files", 'GET /docs/swagger-ui.css HTTP/1.1\r\nHost: a', 200, 'public, max-age=0'],
  ])('says how it may be kept: %s', async (_, head, status, policy) => {
    const client = connect(app.getHttpServer().address().port, '127.0.0.1');
    client.write(`${head}\r\nConnection: close\r\n\r\n`);
    const lines = (await text(client)).split('\r\n\r\n')[0].toLowerCase().split('\r\n');
    expect(lines[0]).toContain(` ${status} `);
    expect(lines.filter((line) => line.startsWith('cache-'))).toEqual([`cache-control: ${policy}`]);
  });

  it('is not kept while the server starts', async () => {
    const { port, release } = await reservePort();
    const early = createApi(`http://127.0.0.1:${port}`);
    const policies = await answerWhileStarting({ HOST: '127.0.0.1', PORT: port } as never, () =>
      Promise.all(
        ['/health/live', '/v1/products', `/${'long'.repeat(9_000)}`].map((path) =>
          policyOf(early.get(path)),
        ),
      ),
    ).finally(release);
    expect(policies).toEqual([NEVER, NEVER, NEVER]);
  });
});

describe("an added module's route", () => {
  it.each([
    ['plain', NEVER],
    ['raw', NEVER],
    ['own', 'max-age=60'],
    ['own-but-failed', NEVER],
    ['tagged', A_SECOND],
    ['degraded', NEVER],
    ['cookie', NEVER],
    ['gone', NEVER],
  ])('/%s says "%s"', async (path, policy) => {
    expect(await policyOf(api.get(`/added/${path}`))).toBe(policy);
  });

  it('renews the second with a 304', async () => {
    const again = await api.get('/added/tagged', { headers: { 'if-none-match': '*' } });
    expect(again).toMatchObject({ status: 304, headers: { 'cache-control': A_SECOND } });
  });

  it.each([
    ['GET', [Get(), ForDisplay()]],
    ['POST', [Post(), Public(), ForDisplay()]],
  ])('stops the start if it is for display but not a public read: %s', async (method, onMethod) => {
    const wrong = await create(controllerOf('wrong', { onMethod }));
    await expect(wrong.init()).rejects.toThrow(`${method} /wrong is not a @Public() GET`);
  });
});
