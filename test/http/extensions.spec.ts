import { createHmac, timingSafeEqual } from 'node:crypto';
import { Readable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Body, Controller, Logger, Module, Post, RawBody, Req, UseGuards } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { map } from 'rxjs';
import { Caches, Transactional } from '../../src/index.js';
import { createApp, Public, readConfig } from '../../src/modules/index.js';
import { productCache } from '../../src/modules/products/index.js';
import {
  ADMIN_TOKEN,
  createApi,
  createProduct,
  stopAll,
  temporaryFolder,
  until,
  useServers,
} from '../support/index.js';

Logger.overrideLogger(false);
const started: { stop(): Promise<void> }[] = [];
afterAll(() => stopAll(started));
const servers = useServers({ sharedMysql: true, topology: 'single' });

const STOREFRONT = 'https://shop.example';
const sign = (bytes: Buffer) => createHmac('sha256', 'shared secret').update(bytes).digest();

const signatureGuard = {
  canActivate(context) {
    const { rawBody, headers } = context.switchToHttp().getRequest();
    return timingSafeEqual(sign(rawBody), Buffer.from(headers.signature, 'hex'));
  },
};

@Controller('hooks')
@Public()
class Webhooks {
  @Post('signed')
  @UseGuards(signatureGuard)
  @Transactional()
  async signed(@RawBody() raw: Buffer, @Body() body: unknown) {
    return { hex: raw.subarray(-100).toString('hex'), body };
  }

  @Post('guarded')
  @UseGuards(signatureGuard)
  @RouteConfig({ rawBody: true })
  guarded() {}

  @Post('plain')
  plain(@Req() request) {
    return { hasRawBody: 'rawBody' in request };
  }
}

@Module({ controllers: [Webhooks] })
class WebhooksModule {}

async function create(configure, settings = {}) {
  const { dir, remove } = await temporaryFolder('data');
  started.push({ stop: remove });
  const env = { DATABASE_URL: servers.mysql.url, REDIS_URL: servers.redis.url, DATA_DIR: dir };
  const config = readConfig({ ...env, ...settings, ADMIN_TOKEN });
  return createApp(config, { imports: [WebhooksModule], configure });
}

/** Serves an app for one `describe`, with a product that is in its memory. */
function useApp(configure) {
  const served: any = {};
  beforeAll(async () => {
    const warn = jest.spyOn(Logger.prototype, 'warn');
    const app = (served.app = await create(configure));
    await app.listen(0, '127.0.0.1');
    served.warnings = warn.mock.calls.join('\n');
    warn.mockRestore();
    const api = (served.api = createApi(await app.getUrl()));
    const { id } = await createProduct(api);
    served.product = `/v1/products/${id}`;
    await until(
      async () => (await api.get(served.product)) && app.get(Caches).peek(productCache, id),
    );
  });
  afterAll(async () => {
    served.api?.close();
    await served.app?.close();
  });
  return served;
}

function postSigned({ api }, type, bytes, { path = '/hooks/signed', signed = bytes } = {}) {
  const headers = {
    signature: sign(signed).toString('hex'),
    ...(type && { 'content-type': type }),
  };
  return api.post(path, { headers, body: bytes.length > 0 ? bytes : undefined });
}

describe('an app that configures CORS, a plugin and a parser', () => {
  /** Like most plugins, it adds a hook to each route, and a route of its own. */
  async function plugin(fastify) {
    await nextTurn();
    fastify.addHook('onRoute', (route) => {
      const addHeader = async (_request, reply) => void reply.header('plugin', 'yes');
      route.onSend = [route.onSend ?? [], addHeader].flat();
    });
    fastify.get('/from-plugin', (_request, reply) => {
      setImmediate(() => reply.send({ sent: 'later' }));
    });
  }
  const served = useApp((app) => {
    app.enableCors({ origin: STOREFRONT, credentials: true });
    void app.register(Object.assign(plugin, { [Symbol.for('skip-override')]: true }));
    app.useBodyParser('image/png', { bodyLimit: 2 ** 22 });
    app.useBodyParser('text/csv', { bodyLimit: 10 }, (_request, bytes, done) =>
      done(null, bytes.toString().split(',')),
    );
  });

  it("lets the origin use the API's methods and read its headers", async () => {
    const headers = { origin: STOREFRONT, 'access-control-request-method': 'PATCH' };
    expect((await served.api.options('/v1/me', { headers })).headers).toMatchObject({
      'access-control-allow-methods': expect.stringContaining('PATCH'),
    });
    expect((await served.api.get(served.product, { headers })).headers).toMatchObject({
      'access-control-allow-origin': STOREFRONT,
      'access-control-allow-credentials': 'true',
      'access-control-expose-headers': expect.stringContaining('ETag'),
    });
  });

  it("runs the plugin's hook on a cached read, and turns off only @ReadyMade for it", async () => {
    expect((await served.api.get(served.product)).headers.plugin).toBe('yes');
    expect(served.warnings).toContain("Because of Fastify's onSend hook: @ReadyMade");
    expect(served.warnings).not.toContain('@LeanRoute');
  });

  it("waits for a plugin's route that replies after it has returned", async () => {
    expect((await served.api.get('/from-plugin')).body).toEqual({ sent: 'later' });
  });

  describe('@RawBody()', () => {
    const JSON_TYPE = 'application/json';

    it.each<[string, string | undefined, Buffer, unknown]>([
      ['odd whitespace', JSON_TYPE, Buffer.from('{ "a" :\t1.0 }\r\n'), { a: 1 }],
      ['a charset', `${JSON_TYPE}; charset=UTF-8`, Buffer.from('{"a":"é"}'), { a: 'é' }],
      ['a BOM', JSON_TYPE, Buffer.from('\ufeff{"a":1}'), { a: 1 }],
      ['Latin-1', `${JSON_TYPE}; charset=iso-8859-1`, Buffer.from('"é"', 'latin1'), undefined],
      ['broken JSON', JSON_TYPE, Buffer.from('{"a":'), undefined],
      ['a form', 'application/x-www-form-urlencoded', Buffer.from('a=%c3%a9+b&a='), undefined],
      ['text', 'text/plain', Buffer.from(' paid\n'), undefined],
      ['binary data', 'application/octet-stream', Buffer.from([0xff, 0, 0xfe]), undefined],
      ['exactly 1 MiB', 'text/plain', Buffer.alloc(2 ** 20, 'abc'), undefined],
      ["a type with the app's own parser", 'text/csv', Buffer.from('a,b'), ['a', 'b']],
      ['no body', undefined, Buffer.alloc(0), undefined],
    ])('has the exact bytes of %s', async (_, type, bytes, body) => {
      const answer = await postSigned(served, type, bytes);
      expect([answer.status, answer.body]).toEqual([
        201,
        { hex: bytes.subarray(-100).toString('hex'), body },
      ]);
    });

    it.each(['/hooks/signed', '/hooks/guarded'])('lets %s tell one added space', async (path) => {
      const signed = Buffer.from('{"a":1}');
      const statusOf = async (text) =>
        (await postSigned(served, JSON_TYPE, Buffer.from(text), { path, signed })).status;
      expect([await statusOf('{"a":1}'), await statusOf('{"a": 1}')]).toEqual([201, 403]);
    });

    it('keeps the limits on size and depth, whatever limit a parser has', async () => {
      const deep = Buffer.from('['.repeat(40) + ']'.repeat(40));
      expect((await postSigned(served, JSON_TYPE, deep)).status).toBe(400);

      const tooLarge = [Buffer.from('a'.repeat(11)), Buffer.alloc(2 ** 20)];
      for (const type of ['text/plain', 'text/csv', 'image/png']) {
        for (const payload of [Buffer.concat(tooLarge), Readable.from(tooLarge)]) {
          const headers = { 'content-type': type, 'transfer-encoding': 'chunked' };
          const request = { method: 'POST', url: '/hooks/signed', headers, payload };
          expect((await served.app.inject(request)).json().code).toBe('payload_too_large');
        }
      }
    });

    it('changes nothing for the other routes', async () => {
      const post = (type, text) =>
        postSigned(served, type, Buffer.from(text), { path: '/hooks/plain' });
      expect((await post(JSON_TYPE, '{}')).body).toEqual({ hasRawBody: false });
      expect((await post(JSON_TYPE, '{')).status).toBe(400);
      expect((await post('text/plain', 'paid')).status).toBe(415);
    });
  });

  it.each([
    ['{"a":', 'Is not valid JSON'],
    ['{"a":{"__proto__":1}}', 'May not have the key __proto__'],
    ['{"constructor":{"prototype":1}}', 'prototype inside constructor'],
  ])('says why it refuses the body %s', async (text, cause) => {
    const answer = await postSigned(served, 'application/json', Buffer.from(text), {
      path: '/hooks/plain',
    });
    expect([answer.status, answer.body.detail]).toEqual([400, expect.stringContaining(cause)]);
  });
});

describe('an app whose async configure adds a global interceptor and a global guard', () => {
  const served = useApp(async (app) => {
    await nextTurn();
    app.useGlobalGuards({ canActivate: (context) => !context.getArgByIndex(0).headers.deny });
    app.useGlobalInterceptors({
      intercept: (_, next) => next.handle().pipe(map((body: object) => ({ ...body, seen: true }))),
    });
  });

  it('runs them on routes that would otherwise take a fast path', async () => {
    const { api, product, warnings } = served;
    expect((await api.get(product)).body.seen).toBe(true);
    expect((await api.post(`${product}/views`, { headers: { deny: '1' } })).status).toBe(403);
    expect(warnings).toMatch(/Because of a global interceptor: .*ViewsController\.record/);
  });
});

it('refuses enableCors() beside CORS_ORIGINS, and closes the app', async () => {
  let close;
  const configure = (app) => {
    close = jest.spyOn(app.getHttpAdapter(), 'close');
    app.enableCors();
  };
  await expect(create(configure, { CORS_ORIGINS: STOREFRONT })).rejects.toThrow('CORS_ORIGINS');
  expect(close).toHaveBeenCalled();
});
