import { createProduct } from '../harness/shop.js';

const YEAR_MS = 365 * 24 * 60 * 60 * 1000;

/**
 * Adds those of the samples that are not there, so that an interrupted first start is completed.
 * @param {import('../harness/api.js').Api} api
 */
export async function addSamples(api) {
  const now = Date.now();
  const samples = [
    {
      name: 'Storm lantern',
      description: 'On sale now.',
      priceCents: 4900,
      stock: 1000,
    },
    {
      name: 'Harbour jacket, limited run',
      description: 'A flash sale: fifty units, one for each shopper.',
      priceCents: 18900,
      stock: 50,
      perUserLimit: 1,
    },
    {
      name: 'Tide watch',
      description: 'A pre-order: reserve it first, then buy.',
      priceCents: 29900,
      stock: 500,
      requiresReservation: true,
      reservationWindow: { opensAt: new Date(now), closesAt: new Date(now + YEAR_MS) },
    },
  ];
  const { body } = await api.admin.get('/v1/admin/products');
  for (const sample of samples) {
    if (!body.items?.some(({ name }) => name === sample.name)) await createProduct(api, sample);
  }
}

/** What to show once the app is ready. Only secrets that were generated here are printed. */
export function welcome({ url, adminToken, mysqlUrl, redisUrl }) {
  const rows = {
    API: `${url}/v1`,
    Docs: `${url}/docs`,
    Console: `${url}/console`,
    'Admin token': adminToken ?? 'your ADMIN_TOKEN',
    MySQL: mysqlUrl ?? 'your DATABASE_URL',
    Redis: redisUrl ?? 'your REDIS_URL',
  };
  return `
Breakwater is ready.

${Object.entries(rows)
  .map(([label, value]) => `  ${label.padEnd(13)}${value}`)
  .join('\n')}

Try:  curl ${url}/v1/products

To join a sample sale in a browser, open ${url}/storefront
That page is served only by: npm run example

Ctrl-C stops it. Its data stays in .breakwater/.
`;
}
