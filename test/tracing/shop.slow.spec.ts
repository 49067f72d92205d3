import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { SpanKind, SpanStatusCode } from '@opentelemetry/api';
import {
  ADMIN_TOKEN,
  createProduct,
  createShoppers,
  ROOT,
  until,
  useFleet,
} from '../support/index.js';

const hex = (bytes: number) => randomBytes(bytes).toString('hex');
const SPANS_FILE = join(tmpdir(), `breakwater-spans-${hex(8)}.jsonl`);
const NODE_OPTIONS = `--import=${pathToFileURL(`${ROOT}/test/tracing/file-sdk.js`).href}`;
const fleet = useFleet({
  sharedMysql: true,
  instances: 1,
  env: { WORKERS: '2', NODE_OPTIONS, SPANS_FILE, CORS_ORIGINS: 'https://shop.example' },
});
afterAll(() => rmSync(SPANS_FILE, { force: true }));

const parse = (lines: string) =>
  lines
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const logLineOf = (id: string) =>
  until(() => parse(fleet.a.logs).find(({ requestId }) => requestId === id));

let product, shoppers;
beforeAll(async () => {
  product = await createProduct(fleet.a.api, { stock: 100 });
  shoppers = await createShoppers(fleet.a.api, 20);
});
const order = (shopper, headers, productId = product.id) =>
  fleet.a.api.post('/v1/orders', {
    ...shopper,
    key: hex(8),
    headers,
    body: { productId, quantity: 1 },
  });

describe('X-Request-Id', () => {
  const withId = (id: string) => ({ 'x-request-id': id });

  it.each([
    ['Nest', (headers) => fleet.a.api.get('/v1/me/points', { headers })],
    ['a lean route', (headers) => order(shoppers[0], headers, 999_999)],
    ['no route', (headers) => fleet.a.api.get('/nothing', { headers })],
    ['the router', (headers) => fleet.a.api.get('/v1/products/%zz', { headers })],
  ])('is repeated in the header, body and log line of a refusal by %s', async (_, send) => {
    const id = `Root=1-${hex(8)}`;
    const { headers, body } = await send(withId(id));
    expect([headers['x-request-id'], body.requestId]).toEqual([id, id]);
    await logLineOf(id);
  });

  it.each(['', 'a'.repeat(129), 'two words', '"quoted"', '<b>', 'ada@example.com', 'é', 'a, b'])(
    'is replaced if it is %j',
    async (id) => {
      const { headers, body } = await fleet.a.api.get('/v1/products/0', { headers: withId(id) });
      expect(body.requestId).toMatch(/^[0-9a-f]{8}-\w+$/);
      expect(headers['x-request-id']).toBe(body.requestId);
    },
  );

  it('is repeated in a success only if no cache may keep it', async () => {
    const headers = withId('mine');
    const idOf = async (path: string, options = {}) => {
      const answer = await fleet.a.api.get(path, { ...options, headers });
      expect(answer.status).toBe(200);
      return answer.headers['x-request-id'];
    };
    const stock = `/v1/stock?productIds=${product.id}`;
    expect((await order(shoppers[0], headers)).headers['x-request-id']).toBe('mine');
    expect(await idOf(stock, shoppers[0])).toBe('mine');
    expect(await idOf(stock)).toBeUndefined();
    // The later reads are ready-made.
    for (let read = 0; read < 4; read++)
      expect(await idOf(`/v1/products/${product.id}`)).toBeUndefined();
  });

  it('may be sent by a page from another origin, as may traceparent', async () => {
    const { headers } = await fetch(`${fleet.a.url}/v1/orders`, {
      method: 'OPTIONS',
      headers: { origin: 'https://shop.example', 'access-control-request-method': 'POST' },
    });
    expect(headers.get('access-control-allow-headers')).toMatch(/Traceparent.*X-Request-Id/);
  });
});

describe('an SDK that is preloaded into two workers', () => {
  const newTrace = (flags = '01') => {
    const [id, parent] = [hex(16), hex(8)];
    return { id, parent, headers: { traceparent: `00-${id}-${parent}-${flags}` } };
  };
  const [miss, hit, refusal, home, slow, probe] = Array.from({ length: 6 }, () => newTrace());
  const sampledOut = newTrace('00');
  const orders = Array.from({ length: 20 }, () => newTrace());
  const HELD_MS = 300;
  let spans, refused;
  const spansOf = ({ id }) => spans.filter(({ traceId }) => traceId === id);
  const namesOf = (trace) => spansOf(trace).map(({ name }) => name);

  beforeAll(async () => {
    const { api } = fleet.a;
    const path = `/v1/products/${(await createProduct(api)).id}`;
    await api.get(path, { headers: miss.headers });
    for (let read = 0; read < 4; read++) await api.get(path);
    await api.get(path, { headers: hit.headers });
    refused = await api.get('/v1/me?email=ada@example.com', { headers: refusal.headers });
    await api.get('/nothing/ada@example.com');
    await api.get('/v1/me/home', { ...shoppers[1], headers: home.headers });
    await order(shoppers[2], sampledOut.headers);
    await Promise.all(orders.map(({ headers }, index) => order(shoppers[index], headers)));
    const ofConsole = ['fleet', 'selling', 'keys/current'].map((path) => `/v1/admin/${path}`);
    for (const polled of ['/health/live', '/health/ready', '/metrics', ...ofConsole]) {
      const { status } = await api.get(polled, { token: ADMIN_TOKEN, headers: probe.headers });
      expect(status).toBe(200);
    }

    // The shared queue moves on after 100 ms, while this batch still waits to insert.
    await fleet.mysql.query(
      `CREATE TRIGGER slow_orders BEFORE INSERT ON orders FOR EACH ROW SET @slept = SLEEP(${HELD_MS / 1000})`,
    );
    await order(shoppers[0], slow.headers);

    expect(existsSync(SPANS_FILE)).toBe(false);
    await fleet.a.terminate();
    spans = parse(readFileSync(SPANS_FILE, 'utf8'));
  });

  it('leaves the fast paths on', () => {
    expect(fleet.a.logs).not.toContain('fast paths are off');
  });

  it("names a request's span by its route, and continues the client's trace", () => {
    expect(spansOf(hit)).toEqual([
      expect.objectContaining({
        name: 'GET /v1/products/:id',
        kind: SpanKind.SERVER,
        parent: hit.parent,
        attributes: {
          'http.request.method': 'GET',
          'http.route': '/v1/products/:id',
          'http.response.status_code': 200,
          'url.scheme': 'http',
          'breakwater.request.id': expect.any(String),
        },
      }),
    ]);
  });

  it("shows a miss's load, and a page's parts", () => {
    expect(namesOf(miss)).toContain('load product');
    expect(namesOf(home)).toEqual(
      expect.arrayContaining(['part home.points', 'part home.coupons']),
    );
  });

  it('leads from each order to its group commit, and back', () => {
    const batches = spans.filter(({ name }) => name === 'batch Checkout.place');
    for (const trace of orders) {
      const route = spansOf(trace).find(({ name }) => name === 'POST /v1/orders');
      const own = spansOf(trace).findLast(({ name }) => name.endsWith('batch Checkout.place'));
      const batch = batches.find(({ id }) => id === own.id || own.links.includes(id));
      expect(own.parent).toBe(route.id);
      expect(batch.links).toContain(route.id);
    }
  });

  it('times a slow group commit to its end', () => {
    const batch = spansOf(slow).find(({ name }) => name === 'batch Checkout.place');
    expect(batch.milliseconds).toBeGreaterThanOrEqual(HELD_MS);
  });

  it("gives a refusal its code but no error, and its log line the trace's id", async () => {
    const [{ id, status, attributes }] = spansOf(refusal);
    expect(status).toEqual({ code: SpanStatusCode.UNSET });
    expect(attributes['breakwater.problem.code']).toBe(refused.body.code);
    expect(await logLineOf(refused.body.requestId)).toMatchObject({
      trace_id: refusal.id,
      span_id: id,
    });
  });

  it('has no span from probes, background work or a request that was sampled out', () => {
    expect([...spansOf(probe), ...spansOf(sampledOut)]).toEqual([]);
    expect(spans.filter(({ parent, kind }) => !parent && kind !== SpanKind.SERVER)).toEqual([]);
  });

  it('records no token or email', () => {
    const text = JSON.stringify(spans);
    for (const secret of ['@', ADMIN_TOKEN, ...shoppers.map(({ token }) => token)]) {
      expect(text).not.toContain(secret);
    }
  });
});
