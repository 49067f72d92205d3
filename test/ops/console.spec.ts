import { ADMIN_TOKEN, createProduct, createShoppers, until, useFleet } from '../support/index.js';
import { createReservable, reserve, statusOf } from '../write-buffer/shop.js';
import { useTab } from './browser.js';
import { consoleIn } from './console-page.js';

const MARKUP = '<img src=x onerror="document.title=1"><b>Bold</b> & co';

const fleet = useFleet({ sharedMysql: true });
const tab = useTab({ locale: 'en-US', timezoneId: 'Europe/Berlin' });

const { panel, rowOf, dialog, dialogClosed, input, press, see, hasFocus, seeLevels } =
  consoleIn(tab);
const stored = async (path: string) => (await fleet.b.api.admin.get(`/v1/admin/${path}`)).body;

afterEach(() => expect(tab.faults.splice(0)).toEqual([]));

it('refuses a wrong token, and opens on an empty shop with the right one', async () => {
  await tab.page.goto(`${fleet.a.url}/console`);
  const token = tab.page.getByLabel('Admin token');
  await token.fill('not-the-token');
  await token.press('Enter');
  await see('That is not the admin token.');

  await token.fill(` ${ADMIN_TOKEN} `);
  await token.press('Enter');
  await see('No products yet');
  await see('2 instances reporting');
  expect(await panel('Instances').locator('tbody tr').count()).toBe(2);
});

it('shows the figures of a sale move, while it runs on the other instance', async () => {
  const { api } = fleet.b;
  const { id } = await createProduct(api, { name: 'Lantern', stock: 1_000 });
  await seeLevels('Lantern', '1,000,0,0');
  const body = { productId: id, quantity: 2 };
  const shoppers = await createShoppers(api, 5);
  const orders = await Promise.all(
    shoppers.map(({ token }) => api.post('/v1/orders', { token, body, key: 'one' })),
  );
  await api.admin.post(`/v1/admin/orders/${orders[0].body.id}/confirm`);
  await seeLevels('Lantern', '990,8,2');

  const ofB = panel('Instances').locator('tr', { hasText: `:${fleet.b.port}` });
  const figures = [
    panel('Traffic against MySQL').locator('strong'),
    panel('Cache hits').locator('strong'),
    panel('Latency').locator('strong'),
    ofB.locator('[data-label="Requests/s"]'),
  ];
  await until(async () => {
    await Promise.all(shoppers.map(() => api.get(`/v1/products/${id}`)));
    const texts = await Promise.all(figures.map((figure) => figure.innerText()));
    return texts.every((text) => /[1-9]/.test(text));
  });
});

it('drafts a product from local times and a typed price, undisturbed by polling', async () => {
  await press('Draft a product', panel('Sales'));
  await tab.page.keyboard.type(MARKUP);
  await tab.page.waitForResponse(/admin\/stock/);
  expect(await hasFocus(input('Name'))).toBe(true);

  const sale = dialog().getByRole('group', { name: /^Sale/ });
  await input('Price').fill('1.299,50 €');
  await input('Stock').fill('2,000');
  await input('Closes', sale).fill('2040-07-01T18:30');
  for (const [opens, complaint] of [
    ['', 'Give both times, or neither.'],
    ['2020-03-29T02:30', 'that time does not exist'],
    ['2020-10-25T02:30', 'that time comes twice'],
    ['2041-01-01T00:00', 'It must close after it opens.'],
  ]) {
    await input('Opens', sale).fill(opens);
    await press('Save draft', dialog());
    await see(complaint, sale);
  }
  await input('Opens', sale).fill('2020-01-15T09:00');
  await press('Save draft', dialog());
  await dialogClosed();
  await see('Draft', rowOf(MARKUP));

  expect((await stored('products')).items[0]).toMatchObject({
    name: MARKUP,
    status: 'draft',
    priceCents: 129_950,
    reservationWindow: null,
    saleWindow: { opensAt: '2020-01-15T08:00:00.000Z', closesAt: '2040-07-01T16:30:00.000Z' },
  });
  await seeLevels(MARKUP, '2,000,0,0');
});

it('puts it live and pauses it by keyboard, and its name stays text', async () => {
  const [{ id }] = (await stored('products')).items;
  await press('Put live', rowOf(MARKUP));
  await see('On sale', rowOf(MARKUP));
  // It ignores Enter until its own answer is in, which a poll may overtake.
  await rowOf(MARKUP).getByRole('button', { name: 'Pause', disabled: false }).waitFor();
  expect((await fleet.b.api.get(`/v1/products/${id}`)).status).toBe(200);
  expect(await rowOf(MARKUP).locator('.name').innerText()).toBe(MARKUP);
  expect(await tab.page.locator('main img, b').count()).toBe(0);

  // A new row arrives above it, and the focus stays where it was.
  await createProduct(fleet.b.api, { name: 'Newcomer' });
  await rowOf('Newcomer').waitFor();
  await tab.page.keyboard.press('Enter');
  await see('Paused', rowOf(MARKUP));
  expect((await stored(`products/${id}`)).status).toBe('paused');
});

it("edits a product, and never over another operator's change", async () => {
  const [{ id }] = (await stored('products')).items;
  await press('Edit', rowOf('Newcomer'));
  await input('Price').fill('5');
  await fleet.b.api.admin.patch(`/v1/admin/products/${id}`, { body: { priceCents: 700 } });
  await press('Save', dialog());
  await see('It has changed since you opened it.');
  await press('Cancel', dialog());

  await press('Edit', rowOf('Newcomer'));
  await input('Limit per shopper').fill('2');
  await press('Save', dialog());
  await see('Saved.');
  expect(await stored(`products/${id}`)).toMatchObject({ priceCents: 700, perUserLimit: 2 });
});

it('restocks once, though the first answer is lost', async () => {
  await press('Adjust stock', rowOf('Lantern'));
  await input('Reason').fill('Second delivery');
  await input('Change').fill('-5000');
  await press('Adjust', dialog());
  await see('Fewer units are available');

  const loseAnswer = (route) => route.fetch().then(() => route.abort());
  await tab.page.route('**/stock-adjustments', loseAnswer, { times: 1 });
  await input('Change').fill('+500');
  await press('Adjust', dialog());
  await see('it will count only once');
  await press('Adjust', dialog());
  await see('Added 500 units.');
  await seeLevels('Lantern', '1,490,8,2');
});

it('retries one dead letter and discards another', async () => {
  const product = await createReservable(fleet.b);
  const shoppers = await createShoppers(fleet.b.api, 2);
  const check = `CHECK (product_id <> ${product.id})`;
  await fleet.mysql.query(`ALTER TABLE reservations ADD CONSTRAINT shut ${check}`);
  await Promise.all(shoppers.map((shopper) => reserve(fleet.b, product, shopper)));
  await see('2 dead letters to deal with');
  const [first, second] = shoppers.map(({ id }) =>
    panel('Dead letters').locator('tr', { has: tab.page.getByText(new RegExp(`userId ${id}\\b`)) }),
  );

  await press('Retry', first);
  await see('shut', tab.page.locator('.toast'));
  await fleet.mysql.query('ALTER TABLE reservations DROP CONSTRAINT shut');
  await press('Retry', first);
  await first.waitFor({ state: 'detached' });
  await press('Discard', second);
  await press('Discard', dialog());
  await dialogClosed();
  await see('None.', panel('Dead letters'));
  const statuses = await Promise.all(shoppers.map((one) => statusOf(fleet.b, product, one)));
  expect(statuses).toEqual(['confirmed', 'failed']);
});

it('evicts the hottest key', async () => {
  // Lantern has no second delete to come, which would take its row away.
  for (let n = 0; n < 20; n++) await fleet.b.api.get('/v1/products/1');
  const row = panel('Hottest keys').locator('tbody tr').first();
  await press('Evict', row.filter({ has: tab.page.locator('[data-label="Key"]:text-is("1")') }));
  const answered = tab.page.waitForResponse('**/caches/product/evictions');
  await press('Evict', dialog());
  const answer = await answered;
  expect([answer.status(), answer.request().postDataJSON()]).toEqual([204, { key: '1' }]);
  await see('Evicted 1 from product.');
});

it('finds a product by its id, and fits a phone', async () => {
  await tab.page.setViewportSize({ width: 360, height: 740 });
  await until(() => tab.page.evaluate('document.documentElement.scrollWidth === 360'));
  const search = tab.page.getByRole('searchbox');
  await search.fill('999');
  await see('No product has that id.');
  await search.fill('#1');
  await seeLevels('Lantern', '1,490,8,2');
  expect(await panel('Sales').locator('tbody tr').count()).toBe(1);
});

it('says so when the server stops answering, and recovers by itself', async () => {
  await tab.page.context().setOffline(true);
  await see('No news from the fleet');
  await see('These rows may be out of date.', panel('Sales'));
  expect(await panel('Backlog').locator('strong').innerText()).toBe('–');
  await tab.page.context().setOffline(false);
  await see('2 instances reporting');
});

it('asks nothing of another origin, puts the token in no URL, and forgets it', async () => {
  await press('Sign out', tab.page.locator('body'));
  await tab.page.getByLabel('Admin token').waitFor();
  const kept = '[sessionStorage.length, localStorage.length, document.cookie]';
  expect(await tab.page.evaluate(kept)).toEqual([0, 0, '']);
  const isStray = (url) => !url.startsWith(`${fleet.a.url}/`) || url.includes(ADMIN_TOKEN);
  expect(tab.urls.filter((url) => !url.startsWith('data:') && isStray(url))).toEqual([]);
});

it('has a policy that stops markup and inline styles, and serves no other file', async () => {
  const inject = tab.page.evaluate(`document.body.innerHTML = '<b>Bold</b>'`);
  await expect(inject).rejects.toThrow('TrustedHTML');
  await tab.page.evaluate(`document.body.setAttribute('style', 'color: red')`);
  await until(() => tab.faults.some((fault) => fault.includes('style-src')));
  tab.faults.length = 0;

  for (const name of ['..%2Fconsole.controller.js', 'constructor']) {
    expect((await fleet.a.api.get(`/console/${name}`)).status).toBe(404);
  }
});
