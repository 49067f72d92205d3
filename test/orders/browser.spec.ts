import { once } from 'node:events';
import http from 'node:http';
import { type Browser, chromium } from 'playwright-core';
import {
  createProduct,
  createShoppers,
  findProgram,
  type Instance,
  reservePort,
  START_TIMEOUT_MS,
  startInstance,
  stopAll,
  useServers,
} from '../support/index.js';
import { stockOf } from './support.js';

async function startStorefront() {
  const { port, release } = await reservePort();
  const server = http.createServer((_, response) => {
    response.setHeader('content-type', 'text/html').end('<title>Shop</title>');
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return { origin: `http://127.0.0.1:${port}`, stop: () => server.close(() => release()) };
}

const servers = useServers({ sharedMysql: true });
let storefronts: Awaited<ReturnType<typeof startStorefront>>[] = [];
let shop: Instance;
let browser: Browser;

beforeAll(async () => {
  storefronts = [await startStorefront(), await startStorefront()];
  shop = await startInstance({ ...servers, env: { CORS_ORIGINS: storefronts[0]!.origin } });
  browser = await chromium.launch({ executablePath: findProgram('chromium') });
}, START_TIMEOUT_MS);

afterAll(async () => {
  await browser?.close();
  await stopAll(shop, storefronts);
});

/** What a script on that origin learns from reading a product, ordering it, and ordering again. */
async function shopFrom({ origin }: { origin: string }) {
  const product = await createProduct(shop.api);
  const [{ token }] = await createShoppers(shop.api, 1);
  const page = await browser.newPage();
  await page.goto(origin);
  const seen = await page.evaluate(
    async ({ url, token, productId }) => {
      const call = (path: string, init?: RequestInit) =>
        fetch(url + path, init).then(
          async (response) => ({
            status: response.status,
            replayed: response.headers.get('idempotent-replayed'),
            body: await response.json(),
          }),
          (error) => error.message,
        );
      const order = {
        method: 'POST',
        headers: {
          authorization: `Bearer ${token}`,
          'content-type': 'application/json',
          'idempotency-key': 'checkout',
        },
        body: JSON.stringify({ productId, quantity: 1 }),
      };
      return [
        await call(`/v1/products/${productId}`),
        await call('/v1/orders', order),
        await call('/v1/orders', order),
      ];
    },
    { url: shop.url, token, productId: product.id },
  );
  return { seen, held: (await stockOf(shop.api, product)).held };
}

it('lets a page on an allowed origin place an order, and tell a replay', async () => {
  expect(await shopFrom(storefronts[0]!)).toMatchObject({
    seen: [
      { status: 200 },
      { status: 201, replayed: null, body: { status: 'held' } },
      { status: 201, replayed: 'true' },
    ],
    held: 1,
  });
});

it('lets a page on another origin neither read a response nor place an order', async () => {
  expect(await shopFrom(storefronts[1]!)).toEqual({
    seen: Array(3).fill('Failed to fetch'),
    held: 0,
  });
});
