import {
  Controller,
  createParamDecorator,
  Get,
  Logger,
  Module,
  Param,
  Query,
  Res,
} from '@nestjs/common';
import { APP_INTERCEPTOR } from '@nestjs/core';
import { finalize, NEVER, tap } from 'rxjs';
import { CacheRegistry, Caches, defineCache } from '../../src/common/cache/index.js';
import { LocalLease } from '../../src/common/cache/invalidation/local-lease.js';
import { Tag } from '../../src/common/cache/tags/tags.js';
import { Database } from '../../src/common/database/index.js';
import { LeanHandler } from '../../src/common/http/fast-paths/lean-handler.js';
import {
  ForDisplay,
  LeanRoute,
  Problem,
  Public,
  ReadyMade,
  Returns,
} from '../../src/common/http/index.js';
import { Callers, UnavailableError } from '../../src/common/resilience/index.js';
import { readConfig } from '../../src/config.js';
import { Checkout } from '../../src/modules/orders/placing/checkout.js';
import { productCache, ProductsService } from '../../src/modules/products/index.js';
import { StockService } from '../../src/modules/stock/index.js';
import { settle } from '../../src/testing/index.js';
import { StockLedger } from '../../src/modules/stock/stock-ledger.js';
import { createApp } from '../../src/server/create-app.js';
import {
  ADMIN_TOKEN,
  createApi,
  createProduct,
  createShoppers,
  latch,
  stopAll,
  temporaryFolder,
  until,
  useServers,
} from '../support/index.js';

Logger.overrideLogger(false);

const STOREFRONT = 'https://shop.example';
const started: { stop(): Promise<void> }[] = [];
afterAll(() => stopAll(started));
const servers = useServers({ topology: 'single' });

/** `handler` is called whenever a product's read goes through Nest's pipeline. */
async function serve(prepare = (_app) => {}, imports: any[] = [], passiveInterceptors: any[] = []) {
  const { dir, remove } = await temporaryFolder('data');
  const env = { DATABASE_URL: servers.mysql.url, REDIS_URL: servers.redis.url, DATA_DIR: dir };
  const app = await createApp(readConfig({ ...env, ADMIN_TOKEN, CORS_ORIGINS: STOREFRONT }), {
    imports,
    passiveInterceptors,
  });
  started.push({ stop: () => app.close().finally(remove) });
  prepare(app);
  await app.listen(0, '127.0.0.1');
  const api = createApi(await app.getUrl());
  started.push({ stop: async () => api.close() });
  return { app, api, handler: jest.spyOn(app.get(ProductsService), 'getVisible') };
}

/** An answer that the handler had no part in. The first reads bring the entry into memory. */
function readyMade({ api, handler }, id, options = {}, method = 'get') {
  return until(async () => {
    handler.mockClear();
    const answer = await api[method](`/v1/products/${id}`, options);
    return handler.mock.calls.length === 0 && answer;
  });
}

const notes = defineCache<string, object>({ name: 'note', tags: () => ['notes'] });
const poll = jest.fn();

@Controller('polls')
@Public()
class Polls {
  @Get(':id')
  @ForDisplay({ unless: ({ isGuess }: { isGuess?: true }) => isGuess === true })
  @ReadyMade({ keepFor: '1h', dependsOn: [notes] })
  find(@Param('id') id, @Query('lang') lang) {
    return poll(id, lang);
  }
}
@Module({ controllers: [Polls] })
class PollsModule {}

function obeyHeaders(host) {
  const fastify = host.getHttpAdapter().getInstance();
  fastify.addHook('preHandler', async ({ headers, query }, reply) => {
    if (headers.lang) query.lang = headers.lang;
    if (headers.own) reply.header(headers.own, 'own');
    // With no header from CORS, the answer goes straight to the socket.
    if (headers.bare) for (const name in reply.getHeaders()) reply.removeHeader(name);
  });
  return host;
}

let a, b;
beforeAll(async () => {
  a = await serve(obeyHeaders, [PollsModule]);
  b = await serve(obeyHeaders, [PollsModule]);
});
beforeEach(() => poll.mockReset().mockImplementation((id, lang) => ({ id, lang })));

describe('@ReadyMade(cache)', () => {
  it.each([
    ['a GET', 'get', () => ({}), 200],
    ['a HEAD', 'head', () => ({}), 200],
    ['a current ETag', 'get', (etag) => ({ 'if-none-match': etag }), 304],
    ['a weak ETag in a list', 'get', (etag) => ({ 'if-none-match': `"x", W/${etag}` }), 304],
    ['a HEAD with a current ETag', 'head', (etag) => ({ 'if-none-match': etag }), 304],
    ['an old ETag', 'get', () => ({ 'if-none-match': '"old"' }), 200],
    ['a GET with no header added', 'get', () => ({ bare: '1' }), 200],
    ['a storefront', 'get', () => ({ origin: STOREFRONT }), 200],
    ['another origin', 'get', () => ({ origin: 'https://other.example' }), 200],
  ])('answers %s just as the handler does', async (_, method, headersFor, status) => {
    const { id } = await createProduct(a.api, { name: 'Lantern 灯 🏮' });
    const { etag } = (await readyMade(a, id)).headers;
    const options = { headers: headersFor(etag) };

    const fastPath = await readyMade(a, id, options, method);
    const handled = await a.api[method](`/v1/products/${id}?through=handler`, options);

    expect(a.handler).toHaveBeenCalledTimes(1);
    expect(fastPath).toEqual({
      ...handled,
      headers: { ...handled.headers, date: fastPath.headers.date },
    });
    expect(fastPath).toMatchObject({
      status,
      headers: { etag, 'cache-control': 'no-cache, max-age=0' },
    });
  });

  it('lets a storefront read the answer', async () => {
    const { id } = await createProduct(a.api);
    const { headers } = await readyMade(a, id, { headers: { origin: STOREFRONT } });
    expect(headers['access-control-allow-origin']).toBe(STOREFRONT);
  });

  it("counts each answer in the route's metrics", async () => {
    const { id } = await createProduct(a.api);
    const series = [
      'http_requests_total{method="GET",route="/v1/products/:id",status="200"}',
      'http_request_duration_seconds_count{method="GET",route="/v1/products/:id"}',
    ];
    const scrape = async () => {
      const lines = (await a.api.admin.get('/metrics')).body.split('\n');
      const valueOf = (name) => lines.find((line) => line.includes(name)).split(' ')[1];
      return series.map(valueOf).map(Number);
    };
    await readyMade(a, id);
    const before = await scrape();
    for (let read = 0; read < 5; read++) await a.api.get(`/v1/products/${id}`);
    expect(await scrape()).toEqual(before.map((count) => count + 5));
  });

  it("returns another instance's write as soon as it has returned, even to the old ETag", async () => {
    const { id } = await createProduct(a.api);
    for (const name of ['Second', 'Third', 'Fourth']) {
      const headers = { 'if-none-match': (await readyMade(b, id)).headers.etag };
      await a.api.admin.patch(`/v1/admin/products/${id}`, { body: { name } });
      const answer = await b.api.get(`/v1/products/${id}`, { headers });
      expect(answer).toMatchObject({ status: 200, body: { name } });
    }
  });

  it('fails only the request whose header from a hook Node refuses', async () => {
    const { id } = await createProduct(a.api);
    const host = await serve((app) =>
      app
        .getHttpAdapter()
        .getInstance()
        .addHook('onRequest', async ({ headers }, reply) => {
          if (headers.greet) reply.header('greeting', '你好');
        }),
    );
    await readyMade(host, id);
    const greeted = () => host.api.get(`/v1/products/${id}`, { headers: { greet: '1' } });
    await until(() =>
      greeted().then(
        () => false,
        ({ code }) => code === 'ECONNRESET',
      ),
    );
    expect((await readyMade(host, id)).status).toBe(200);
    const view = await host.api.post(`/v1/products/${id}/views`, { headers: { greet: '1' } });
    expect(view).toMatchObject({ status: 500, body: { code: 'internal_error' } });
  });

  it('never shows a draft, though it is in memory', async () => {
    const { id } = await createProduct(a.api);
    await readyMade(b, id);
    await a.api.admin.patch(`/v1/admin/products/${id}`, { body: { status: 'draft' } });
    for (let read = 0; read < 3; read++) {
      expect((await b.api.get(`/v1/products/${id}`)).status).toBe(404);
    }
  });

  it('leaves an id that is not plainly written to the handler, which refuses it', async () => {
    const { id } = await createProduct(a.api);
    await readyMade(a, id);
    for (const spelling of [`0${id}`, `${id}.0`, `${id}e0`, `%20${id}`]) {
      expect((await a.api.get(`/v1/products/${spelling}`)).status).toBe(400);
    }
  });

  it.each([
    ['guard', (app, note) => app.useGlobalGuards({ canActivate: () => note() })],
    [
      'interceptor',
      (app, note) => app.useGlobalInterceptors({ intercept: (_, next) => note() && next.handle() }),
    ],
  ])("is off under a host's global %s", async (_, install) => {
    const { id } = await createProduct(a.api);
    const note = jest.fn(() => true);
    const { app, api } = await serve((host) => install(host, note));
    await until(async () => {
      await app.get(ProductsService).find(id);
      return app.get(Caches).peek(productCache, id);
    });
    expect((await api.get(`/v1/products/${id}`)).status).toBe(200);
    expect(note).toHaveBeenCalledTimes(1);
  });
});

describe('@ReadyMade({ keepFor })', () => {
  let plain, product;
  beforeAll(async () => {
    plain = await serve((host) => obeyHeaders(host).useGlobalPipes({ transform: (x) => x }));
    product = await createProduct(a.api, { name: 'Lantern 灯 🏮' });
    await createProduct(a.api, { parentId: product.id, holdSeconds: undefined });
  });

  /** Asks until no handler has a part in the answer. */
  async function kept({ api }, path, options = {}, method = 'get') {
    const calls = jest.spyOn(LeanHandler.prototype, 'tryAnswer');
    return until(async () => {
      calls.mockClear();
      const answer = await api[method](path, options);
      return calls.mock.calls.length === 0 && answer;
    }).finally(() => calls.mockRestore());
  }

  const patch = (id, body) => a.api.admin.patch(`/v1/admin/products/${id}`, { body });

  it.each([
    '/v1/stock?productIds=ID,987654',
    '/v1/products?ids=ID',
    '/v1/products/ID/variants',
    '/v1/products/ID/stats',
    '/v1/leaderboards/views',
    '/v1/leaderboards/sales',
  ])("answers %s just as Nest's pipeline does, cold and warm", async (pattern) => {
    const path = pattern.replace('ID', product.id);
    const { etag = '"none"' } = (await plain.api.get(path)).headers;
    const undated = (answer) => ({ ...answer, headers: { ...answer.headers, date: '' } });
    for (const [method, headers] of [
      ['get', {}],
      ['head', {}],
      ['get', { 'if-none-match': etag }],
      ['head', { 'if-none-match': etag }],
      ['get', { authorization: 'Bearer any', 'x-request-id': 'mine' }],
      ['get', { origin: STOREFRONT, 'x-request-id': 'mine' }],
      ['get', { bare: '1', 'x-request-id': 'mine' }],
      ['get', { bare: '1', 'if-none-match': etag }],
      ['get', { bare: '1', authorization: 'Bearer any' }],
      ['get', { bare: '1', authorization: 'Bearer any', 'x-request-id': 'mine' }],
      ['get', { own: 'set-cookie' }],
      ['get', { own: 'cache-control' }],
      ['get', { own: 'etag', authorization: 'Bearer any' }],
    ] as const) {
      const expected = undated(await plain.api[method](path, { headers }));
      await a.app.get(Caches).evict(productCache, 987_654);
      const cold = undated(await a.api[method](path, { headers }));
      const warm = undated(await kept(a, path, { headers }, method));
      expect({ headers, cold, warm }).toEqual({ headers, cold: expected, warm: expected });
    }
  });

  it("shows another instance's change to a product as soon as it has returned", async () => {
    const { id } = await createProduct(a.api);
    const read = async (path) => (await b.api.get(path)).body;
    for (const [path, isDraft] of [
      [`/v1/stock?productIds=${id}`, ({ missing }) => missing.includes(id)],
      [`/v1/products?ids=${id}`, ({ items }) => items.length === 0],
      [`/v1/products/${id}/stats`, ({ status }) => status === 404],
      [`/v1/products/${id}/variants`, ({ status }) => status === 404],
    ] as const) {
      await kept(b, path);
      await patch(id, { status: 'draft' });
      expect([path, isDraft(await read(path))]).toEqual([path, true]);
      await patch(id, { status: 'live' });
      expect([path, isDraft(await read(path))]).toEqual([path, false]);
    }
    await kept(b, '/v1/products?limit=1');
    await patch(id, { priceCents: 123 });
    expect(await read('/v1/products?limit=1')).toMatchObject({ items: [{ id, priceCents: 123 }] });
  });

  it('keeps an answer for each path and query, as a hook has left them', async () => {
    const read = async (path, headers = {}) => (await kept(a, path, { headers })).body;
    expect(await read('/polls/a')).toEqual({ id: 'a' });
    expect(await read('/polls/b')).toEqual({ id: 'b' });
    expect(await read('/polls/a?lang=fr')).toEqual({ id: 'a', lang: 'fr' });
    expect(await read('/polls/a', { lang: 'de' })).toEqual({ id: 'a', lang: 'de' });
  });

  it('shows a view and a change of stock as soon as a test has settled the app', async () => {
    const { id } = await createProduct(a.api, { stock: 5 });
    const paths = [`/v1/products/${id}/stats`, `/v1/stock?productIds=${id}`];
    await settle(a.app);
    for (const path of paths) await kept(a, path);
    await a.api.post(`/v1/products/${id}/views`);
    await servers.mysql.query('UPDATE stock SET total = 7, available = 7 WHERE product_id = ?', [
      id,
    ]);
    await settle(a.app);
    const [stats, stock] = await Promise.all(paths.map((path) => a.api.get(path)));
    expect([stats.body.views, stock.body.items[0].available]).toEqual([1, 7]);
  });

  it.each([
    ['key', () => a.app.get(Caches).evict(notes, 'any')],
    ['cache', () => a.app.get(Caches).evict(notes.name)],
    ['tag', () => a.app.get(Caches).evictTags('notes')],
    ['every-tag', () => b.app.get(CacheRegistry).of(notes).evictTags(undefined)],
  ])('drops its answers at an eviction by %s', async (id, evict) => {
    await kept(b, `/polls/${id}`);
    poll.mockReturnValue({ isNew: true });
    await evict();
    expect((await b.api.get(`/polls/${id}`)).body).toEqual({ isNew: true });
  });

  it('drops its answers only for a tag that the cache may carry', async () => {
    await kept(b, '/polls/tagged');
    const cache = b.app.get(CacheRegistry).of(notes);
    const before = cache.versionAt(0)!;
    cache.evictTags([Tag.row('products', 'id', '1')]);
    expect(cache.versionAt(0)).toBe(before);
    cache.evictTags([Tag.custom('any')]);
    expect(cache.versionAt(0)).toBe(before + 1);
  });

  it('does not keep an answer that an eviction overtook', async () => {
    const [entered, finished] = [latch(), latch()];
    poll.mockImplementationOnce(() => (entered.open(), finished.opened));
    const first = b.api.get('/polls/overtaken');
    await entered.opened;
    await a.app.get(Caches).evict(notes, 'any');
    finished.open({ isOld: true });
    expect((await first).body).toEqual({ isOld: true });
    expect((await b.api.get('/polls/overtaken')).body).toEqual({ id: 'overtaken' });
  });

  it('keeps no answer while the instance may be missing evictions', async () => {
    await kept(b, '/polls/cut-off');
    poll.mockReturnValue({ isNew: true });
    const covers = jest.spyOn(LocalLease.prototype, 'covers').mockReturnValue(false);
    const answer = await b.api.get('/polls/cut-off').finally(() => covers.mockRestore());
    expect(answer.body).toEqual({ isNew: true });
  });

  it.each([
    ['error', () => Promise.reject(Problem.notFound('poll')), 404],
    ['fallback', () => ({ isGuess: true }), 200],
    ['degraded', () => ({ degraded: ['part'] }), 200],
    ['unwritable', () => ({ n: 1n }), 500],
  ])('keeps no answer that is %s', async (id, result, status) => {
    poll.mockImplementationOnce(result);
    const headers = { 'cache-control': 'private, no-store' };
    expect(await a.api.get(`/polls/${id}`)).toMatchObject({ status, headers });
    expect((await a.api.get(`/polls/${id}`)).body).toEqual({ id });
  });

  it('keeps a bounded number of bytes, however long the URLs', async () => {
    const lang = 'x'.repeat(30_000);
    const askAll = async () => {
      for (let id = 0; id < 60; id++) await a.api.get(`/polls/${id}?lang=${lang}`);
    };
    await kept(a, `/polls/0?lang=${lang}`);
    await askAll();
    poll.mockClear();
    await askAll();
    expect(poll.mock.calls.length).toBeGreaterThan(0);
    await a.app.get(Caches).evict(notes, 'any');
  });

  it("shares a product's stock between lists, but not with a transaction or after a failure", async () => {
    const stock = a.app.get(StockService);
    const reads = jest.spyOn(a.app.get(StockLedger), 'withVariants');
    const [{ id }, other] = [await createProduct(a.api), product.id];
    reads.mockRejectedValueOnce(new UnavailableError('unavailable', 'Away.'));
    expect((await stock.availability([id])).unavailable).toEqual([id]);
    expect((await stock.availability([id])).unavailable).toEqual([]);
    await until(async () => {
      await stock.availability([id, other]);
      reads.mockClear();
      const { items } = await stock.availability([other, id]);
      expect(items.map(({ productId }) => productId)).toEqual([other, id]);
      return reads.mock.calls.length === 0;
    });
    await a.app.get(Database).transaction(() => stock.availability([id]));
    expect(reads).toHaveBeenCalledTimes(1);
    reads.mockRestore();
  });
});

describe('a passive interceptor', () => {
  const seen: unknown[] = [];
  const watch = (name) => (_context, next) =>
    next.handle().pipe(
      tap({
        next: () => seen.push(`${name} ok`),
        error: (error) => seen.push(`${name} ${error.code ?? error.message}`),
      }),
    );
  class Own {
    intercept = watch('own');
  }
  class Unexported {
    intercept = watch('theirs');
  }
  @Module({ providers: [{ provide: APP_INTERCEPTOR, useClass: Unexported }] })
  class Theirs {}

  let host;
  beforeAll(async () => {
    const prepare = (app) => app.useGlobalInterceptors(new Own());
    host = await serve(prepare, [Theirs, PollsModule], [Own, 'Unexported']);
  });
  const seenIn = async (method, path) => {
    seen.length = 0;
    return [(await host.api[method](path)).status, ...seen];
  };

  it('sees every call of a handler and its error, but no ready-made answer', async () => {
    const { id } = await createProduct(a.api);
    const lean = jest.spyOn(LeanHandler.prototype, 'tryAnswer');
    expect(await seenIn('post', `/v1/products/${id}/views`)).toEqual([204, 'own ok', 'theirs ok']);
    expect(await seenIn('post', '/v1/products/0/views')).toEqual([
      400,
      'own invalid_request',
      'theirs invalid_request',
    ]);
    expect(lean).toHaveBeenCalledTimes(2);
    lean.mockRestore();

    expect(await seenIn('get', '/polls/seen')).toEqual([200, 'own ok', 'theirs ok']);
    // An instance that has just started may not answer from memory yet.
    for (const path of ['/polls/seen', `/v1/products/${id}`]) {
      await until(async () => (await seenIn('get', path)).join() === '200');
    }
    expect(await seenIn('get', '/v1/products/987654')).toEqual([
      404,
      'own not_found',
      'theirs not_found',
    ]);
  });

  it('sees an error that comes after the client has left', async () => {
    const [entered, finished, closed] = [latch(), latch(), latch()];
    poll.mockImplementationOnce(async () => {
      entered.open();
      await finished.opened;
      throw new Error('late');
    });
    host.app.getHttpServer().once('request', ({ socket }) => socket.once('close', closed.open));
    const client = new AbortController();
    const answer = host.api.get('/polls/left', { signal: client.signal });
    await entered.opened;
    client.abort();
    await expect(answer).rejects.toThrow();
    await closed.opened;
    finished.open();
    await until(() => seen.includes('theirs late'));
  });

  it("does not keep a handler's Observable subscribed after the client has left", async () => {
    const [entered, ended] = [latch(), latch()];
    poll.mockImplementationOnce(() => (entered.open(), NEVER.pipe(finalize(ended.open))));
    const client = new AbortController();
    const answer = host.api.get('/polls/endless', { signal: client.signal });
    await entered.opened;
    client.abort();
    await expect(answer).rejects.toThrow();
    await ended.opened;
  });
});

describe('@LeanRoute', () => {
  const reservationWindow = { opensAt: '2020-01-01T00:00:00Z', closesAt: '2999-01-01T00:00:00Z' };
  const transform = jest.fn((value) => value);
  const Owner = createParamDecorator(() => Promise.reject(Problem.notFound('thing')));

  let slow;
  beforeEach(() => {
    slow = { entered: latch(), finished: latch(), inHook: latch() };
  });

  @Controller('things')
  @Public()
  class Things {
    constructor(private readonly callers: Callers) {}

    @Get(['slow', 'hooked'])
    @LeanRoute()
    @Returns(200)
    async slow(@Res({ passthrough: true }) reply) {
      await Promise.resolve();
      slow.entered.open(this.callers.current);
      reply.headers(await slow.finished.opened).code(201);
      return { late: true };
    }

    @Get()
    @LeanRoute()
    @Returns(200)
    find(@Owner() _owner) {}
  }
  @Module({ controllers: [Things] })
  class ThingsModule {}

  /** A hook that waits before each answer, as one that saves a session does. */
  function addSlowHook(host) {
    const fastify = host.getHttpAdapter().getInstance();
    fastify.addHook('onRoute', (route) => {
      if (route.url !== '/things/hooked') return;
      route.onSend = (_request, _reply, _payload, done) => slow.inHook.open(done);
    });
    return host;
  }

  let lean, piped;
  beforeAll(async () => {
    lean = await serve(addSlowHook, [ThingsModule]);
    piped = await serve((host) => addSlowHook(host).useGlobalPipes({ transform }), [ThingsModule]);
  });

  /** Resolves once the handler waits. `expire` does what the request's timer would. */
  async function beginSlow({ api }, path) {
    const timers = jest.spyOn(globalThis, 'setTimeout');
    const answer = api.get(path, { headers: { origin: STOREFRONT } });
    const caller = await slow.entered.opened;
    const [giveUp, , reply]: any = timers.mock.calls.find(
      ([, delay, reply]: any) => delay === 5_000 && reply?.request?.url === path,
    );
    timers.mockRestore();
    return { answer, caller, expire: () => giveUp(reply) };
  }

  const OUT_OF_TIME = {
    status: 503,
    headers: { 'retry-after': '1', 'access-control-allow-origin': STOREFRONT },
    body: { code: 'deadline_exceeded' },
  };

  it('waits for an async parameter, which may refuse the request', async () => {
    expect((await lean.api.get('/things')).status).toBe(404);
  });

  it('answers 503 at the deadline, and tells queues that the caller has gone', async () => {
    const { answer, caller, expire } = await beginSlow(lean, '/things/slow');
    expect(caller.gone).toBe(false);
    expire();
    expect(caller.gone).toBe(true);
    slow.finished.open({});
    expect(await answer).toMatchObject(OUT_OF_TIME);
  });

  it("lets no late handler change the deadline's answer, under the app's onSend hook", async () => {
    const { answer, expire } = await beginSlow(lean, '/things/hooked');
    expire();
    slow.finished.open({});
    void slow.inHook.opened.then((done) => setImmediate(() => done()));
    expect(await answer).toMatchObject(OUT_OF_TIME);
  });

  it("answers once when the deadline passes while the app's hook holds the answer", async () => {
    const { answer, expire } = await beginSlow(piped, '/things/hooked');
    slow.finished.open({});
    const done = await slow.inHook.opened;
    expire();
    done();
    expect(await answer).toMatchObject(OUT_OF_TIME);
  });

  it('answers 500 when Node refuses a header, with or without the pipeline', async () => {
    slow.finished.open({ greeting: '你好' });
    for (const { api } of [lean, piped]) {
      const answer = await api.get('/things/slow', { headers: { origin: STOREFRONT } });
      expect(answer).toMatchObject({
        status: 500,
        headers: { 'access-control-allow-origin': STOREFRONT },
        body: { code: 'internal_error' },
      });
    }
  });

  it('asks MySQL for no reservation on behalf of a buyer who has gone', async () => {
    const { id: productId } = await createProduct(lean.api, {
      reservationWindow,
      requiresReservation: true,
    });
    const query = jest.spyOn(lean.app.get(Database), 'query');
    const lookUpsFor = async (caller) => {
      query.mockClear();
      const placing = lean.app.get(Checkout).place(1, 'k', { productId, quantity: 1 }, caller);
      await expect(placing).rejects.toThrow();
      // The line's scheduler also reads this table, twice a second.
      return query.mock.calls.filter(([sql]: any) => sql.includes('AS userId FROM reservations'))
        .length;
    };
    expect([await lookUpsFor({ gone: false }), await lookUpsFor({ gone: true })]).toEqual([1, 0]);
    query.mockRestore();
  });

  /** Each kind of answer, for a new shopper and product, without what differs between any two. */
  async function answersOf({ api }) {
    const [{ token }] = await createShoppers(api, 1);
    const { id: productId } = await createProduct(api, { stock: 1, reservationWindow });
    const order = { token, key: 'first', body: { productId, quantity: 1 } };
    const reserve = `/v1/products/${productId}/reservations`;
    const answers: any[] = [];
    for (const [path, options] of [
      ['/v1/orders', { ...order, token: undefined }],
      ['/v1/orders', { ...order, key: undefined }],
      ['/v1/orders', { ...order, body: undefined }],
      ['/v1/orders', { ...order, body: { productId, quantity: 0, extra: 1 } }],
      ['/v1/orders', order],
      ['/v1/orders', order],
      ['/v1/orders', { ...order, key: 'second' }],
      ['/v1/products/1e3/reservations', { token }],
      [reserve, { token, body: { extra: 1 } }],
      [reserve, { token, headers: { prefer: 'wait=5' } }],
    ]) {
      const { status, headers, body } = await api.post(path, options);
      const { code, errors } = body;
      answers.push({
        status,
        code,
        errors,
        shape: [headers, body].map((part) => Object.keys(part).sort()),
      });
    }
    return answers;
  }

  it("answers just as Nest's pipeline does, to which it yields under a host's global pipe", async () => {
    const answers = await answersOf(lean);
    expect(answers.map(({ status }) => status)).toEqual([
      401, 400, 400, 400, 201, 201, 409, 400, 400, 201,
    ]);
    expect(await answersOf(piped)).toEqual(answers);
    expect(transform).toHaveBeenCalledWith(
      expect.objectContaining({ quantity: 1 }),
      expect.anything(),
    );
  });
});
