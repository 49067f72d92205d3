import { ADMIN_TOKEN, createProduct, createShoppers, until, useFleet } from '../support/index.js';
import { useTab } from './browser.js';
import { consoleIn } from './console-page.js';

const LONG_SKU = 'W'.repeat(64);

const fleet = useFleet({ sharedMysql: true });
const tab = useTab({ locale: 'en-US', viewport: { width: 1280, height: 900 } });
const { panel, rowOf, dialog, dialogClosed, input, press, see, seeLevels } = consoleIn(tab);

const products = async () => (await fleet.b.api.admin.get('/v1/admin/products')).body.items;
const stored = async (name: string) => (await products()).find((one) => one.name === name);
const buttonsOf = (name: string) => rowOf(name).getByRole('button').allInnerTexts();
const toasts = () => tab.page.locator('.toasts');

async function fill(values: Record<string, string>) {
  for (const [label, value] of Object.entries(values)) await input(label).fill(value);
}

async function save(action: string, values: Record<string, string>) {
  await fill(values);
  await press(action, dialog());
  await dialogClosed();
}

/** The button ignores a press until the answer to its last one is in. */
const toggle = (action: string, name: string) =>
  rowOf(name).getByRole('button', { name: action, disabled: false }).press('Enter');

beforeAll(async () => {
  await tab.page.goto(`${fleet.a.url}/console`);
  await tab.page.getByLabel('Admin token').fill(ADMIN_TOKEN);
  await tab.page.keyboard.press('Enter');
});
afterEach(() => expect(tab.faults.splice(0)).toEqual([]));

it('drafts one product with a SKU and a capacity, though the first answer is lost', async () => {
  await press('Draft a product', panel('Sales'));
  await fill({ Name: 'Concert', Price: '40', Stock: '0', SKU: ' GIG ', Capacity: '10' });
  const loseAnswer = (route) => route.fetch().then(() => route.abort());
  await tab.page.route('**/admin/products', loseAnswer, { times: 1 });
  await press('Save draft', dialog());
  await see('it will be saved only once');
  await fill({ Price: '41' });
  await press('Save draft', dialog());
  await see('Your earlier attempt was saved.');
  await save('Save draft', { Price: '40' });
  expect(await products()).toMatchObject([{ sku: 'GIG', capacity: 10, priceCents: 4000 }]);
});

it('adds variants, which sit under their parent and go live with it', async () => {
  await createProduct(fleet.b.api, { name: 'Poster', stock: 30 });
  await press('Add variant', rowOf('Concert'));
  expect(await input('Capacity').count()).toBe(0);
  await fill({ Name: 'Stalls', Stock: '20', SKU: 'GIG' });
  await press('Save variant', dialog());
  await see('Another product has this SKU.', dialog().locator('.note'));
  await save('Save variant', { SKU: 'GIG-STALLS' });
  await press('Add variant', rowOf('Concert'));
  await save('Save variant', { Name: 'Balcony', Stock: '4', SKU: LONG_SKU });

  const names = await panel('Sales').locator('.name').allInnerTexts();
  expect(names).toEqual(['Concert', 'Stalls', 'Balcony', 'Poster']);
  await see('Variant of Concert', rowOf('Stalls'));
  await see('SKU GIG-STALLS', rowOf('Stalls'));
  await see('Its parent is a draft', rowOf('Stalls'));
  await toggle('Put live', 'Concert');
  await see('On sale', rowOf('Stalls'));
  await seeLevels('Concert', '10,0,0');
  await seeLevels('Balcony', '4,0,0');
});

it('edits a variant and adjusts its stock, but offers no adjustment of its parent', async () => {
  await press('Edit', rowOf('Balcony'));
  await save('Save', { Price: '25' });
  expect((await stored('Balcony')).priceCents).toBe(2500);
  await press('Adjust stock', rowOf('Balcony'));
  await save('Adjust', { Change: '2', Reason: 'Two more seats' });
  await seeLevels('Balcony', '6,0,0');
  expect(await buttonsOf('Concert')).toEqual(['Add variant', 'Pause', 'Edit']);
});

it('reads as sold out when the capacity is reached, though variants have stock', async () => {
  const [{ token }] = await createShoppers(fleet.b.api, 1);
  const body = { productId: (await stored('Stalls')).id, quantity: 10 };
  expect((await fleet.b.api.post('/v1/orders', { token, body, key: 'all' })).status).toBe(201);
  for (const name of ['Concert', 'Stalls', 'Balcony']) await see('Sold out', rowOf(name));
  await seeLevels('Concert', '0,10,0');
  await seeLevels('Balcony', '0,0,0');
  await see('Capacity 10 reached · 16 in stock', rowOf('Concert'));
  await see('Holds may come back', rowOf('Balcony'));

  await press('Edit', rowOf('Concert'));
  await fill({ Capacity: '9' });
  await press('Save', dialog());
  await see('Give at least 10', dialog());
  await save('Save', { Capacity: '' });
  await seeLevels('Concert', '16,10,0');
});

it("leaves a draft variant's units out of what its parent has left", async () => {
  await press('Add variant', rowOf('Concert'));
  await save('Save variant', { Name: 'Box', Stock: '5' });
  await see('Hidden from shoppers', rowOf('Box'));
  await see('21 in stock', rowOf('Concert'));
  await seeLevels('Concert', '16,10,0');
});

it('never says that a variant is live while its parent is paused', async () => {
  await toggle('Pause', 'Balcony');
  await see('Takes no orders', rowOf('Balcony'));
  await toggle('Pause', 'Concert');
  await see('Its parent is paused', rowOf('Stalls'));
  expect(await buttonsOf('Stalls')).toEqual(['Adjust stock', 'Edit']);
  await toggle('Put live', 'Box');
  await see('“Box” will be live once its parent is live.', toasts());

  await toggle('Resume', 'Concert');
  await see('except those paused or drafted on their own', toasts());
  await see('On sale', rowOf('Box'));
  await see('Takes no orders', rowOf('Balcony'));
});

it('fits a phone and a small laptop', async () => {
  for (const width of [390, 1000, 1280]) {
    await tab.page.setViewportSize({ width, height: 900 });
    await until(() => tab.page.evaluate(`document.documentElement.scrollWidth === ${width}`));
    expect(await panel('Sales').evaluate((one) => one.scrollWidth - one.clientWidth)).toBe(0);
  }
});

it('warns that a first variant takes the product’s own units off sale', async () => {
  await press('Add variant', rowOf('Poster'));
  await see('(30 units) will not be sold', dialog());
  await press('Cancel', dialog());
});

it('knows a family that is spread over two pages', async () => {
  const { id } = await stored('Concert');
  await fleet.b.api.admin.patch(`/v1/admin/products/${id}`, { body: { capacity: 12 } });
  for (let n = 0; n < 5; n++) await createProduct(fleet.b.api, { name: `Filler ${n}` });
  await rowOf('Poster').waitFor({ state: 'detached' });
  await see('Variant of Concert', rowOf('Stalls'));
  await seeLevels('Stalls', '2,10,0');

  await press('Older', panel('Sales'));
  await see('All variants', rowOf('Concert'));
  expect(await buttonsOf('Concert')).not.toContain('Adjust stock');
  await press('Newer', panel('Sales'));
});

it('knows a parent that is found by its id, and offers no stock adjustment for it', async () => {
  const { id } = await stored('Concert');
  for (let n = 5; n < 8; n++) await createProduct(fleet.b.api, { name: `Filler ${n}` });
  await rowOf('Filler 7').waitFor();
  await tab.page.getByRole('searchbox').fill(String(id));
  await see('All variants', rowOf('Concert'));
  expect(await rowOf('Concert').getByRole('button', { name: 'Adjust stock' }).count()).toBe(0);
});
