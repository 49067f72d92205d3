import { joinAll, openNow, standingsOf } from '../line/support.js';
import { amend, between, bodyOf, patchProduct } from '../orders/support.js';
import { ADMIN_TOKEN, createProduct, createShoppers, until, useFleet } from '../support/index.js';
import { useTab } from './browser.js';
import { consoleIn } from './console-page.js';

const fleet = useFleet({ sharedMysql: true });
const tab = useTab({ locale: 'en-US', timezoneId: 'UTC', viewport: { width: 1280, height: 900 } });
const { panel, rowOf, dialog, dialogClosed, input, press, see } = consoleIn(tab);

const stored = async (name = 'Sneaker') =>
  (await fleet.b.api.admin.get('/v1/admin/products')).body.items.find((one) => one.name === name);
const group = (name: string) => dialog().getByRole('group', { name: new RegExp(`^${name}`) });
const inHours = (hours: number) =>
  new Date(Date.now() + hours * 3_600_000).toISOString().slice(0, 16);
const seeFigures = (figures: string) =>
  until(
    async () => (await rowOf('Sneaker').locator('dt, dd').allTextContents()).join(' ') === figures,
  );

async function setWindow(name: string, from: number, to: number) {
  await input('Opens', group(name)).fill(inHours(from));
  await input('Closes', group(name)).fill(inHours(to));
}

async function save(action = 'Save') {
  await press(action, dialog());
  await dialogClosed();
}

async function expectToFit(part) {
  for (const width of [390, 1000, 1280]) {
    await tab.page.setViewportSize({ width, height: 900 });
    await until(() => tab.page.evaluate(`document.documentElement.scrollWidth === ${width}`));
    expect(await part.evaluate((one) => one.scrollWidth - one.clientWidth)).toBe(0);
  }
}

beforeAll(async () => {
  await tab.page.goto(`${fleet.a.url}/console`);
  await tab.page.getByLabel('Admin token').fill(ADMIN_TOKEN);
  await tab.page.keyboard.press('Enter');
});
afterEach(() => expect(tab.faults.splice(0)).toEqual([]));

it('drafts a line, with each of the server’s objections at its field', async () => {
  await press('Draft a product', panel('Sales'));
  await input('Name').fill('Sneaker');
  await input('Price').fill('120');
  await input('Stock').fill('0');
  expect(await input('Turns per minute').isVisible()).toBe(false);
  await input('Sold by').selectOption('line');
  await input('Turns per minute').fill('0');
  await press('Save draft', dialog());
  await input('Turns per minute').and(tab.page.locator('[aria-invalid=true]')).waitFor();

  await input('Turns per minute').fill('6,000');
  await press('Save draft', dialog());
  await see('in which buyers join it', group('Reservations'));
  await see('at whose opening it is drawn', group('Sale'));
  await expectToFit(dialog());

  await setWindow('Reservations', 4, 5);
  await setWindow('Sale', 3, 6);
  await press('Save draft', dialog());
  await see('Must be before the sale opens', group('Reservations'));
  await setWindow('Reservations', -1, 5);
  await save('Save draft');
  expect(await stored()).toMatchObject({
    allocation: 'line',
    admitPerMinute: 6000,
    perUserLimit: 1,
  });
});

it('saves a limit that was cleared as 1', async () => {
  await bodyOf(patchProduct(fleet.b.api, await stored(), { perUserLimit: 3 }));
  await press('Edit', rowOf('Sneaker'));
  await input('Limit per shopper').fill('');
  await save();
  expect((await stored()).perUserLimit).toBe(1);
});

it('adds a variant, which takes the line from its parent', async () => {
  await press('Add variant', rowOf('Sneaker'));
  expect(await input('Sold by').count()).toBe(0);
  await input('Name').fill('Size 42');
  await input('Stock').fill('3');
  await save('Save variant');
  await press('Put live', rowOf('Sneaker'));
  await see('Line gathering', rowOf('Size 42'));
  await see('Draw in 3 h', rowOf('Sneaker'));
});

it('counts entrants, and then turns as they are bought and lapse', async () => {
  const { api } = fleet.b;
  const [sneaker, size] = [await stored(), await stored('Size 42')];
  const shoppers = await createShoppers(api, 6);
  await joinAll(api, shoppers, sneaker, [[size]]);
  await seeFigures('Entrants 6');

  await openNow(api, sneaker);
  await seeFigures('Entrants 6 Served 3 To pay 3 Bought 0 Lapsed 0');
  await see('Waits for a hold to lapse', rowOf('Size 42'));
  const standings = await standingsOf(api, shoppers, sneaker);
  const [first, second, third] = standings.flatMap(({ orderId }) => orderId ?? []);
  for (const id of [first, second]) await bodyOf(amend(api, { id }, 'confirm'));
  await bodyOf(amend(api, { id: third }, 'cancel', { reason: 'Declined', restock: true }));
  await seeFigures('Entrants 6 Served 4 To pay 1 Bought 2 Lapsed 1');
});

it('fits a phone and a small laptop, with a million entrants', async () => {
  await createProduct(fleet.b.api, { name: 'Poster', stock: 30 });
  const figures = {
    size: 1_250_000,
    served: 125_000,
    offered: 25_000,
    bought: 80_000,
    lapsed: 20_000,
  };
  await tab.page.route('**/line', async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, json: { ...(await response.json()), ...figures } });
  });
  await see('1,250,000', rowOf('Sneaker'));
  await see('On sale', rowOf('Poster'));
  await expectToFit(panel('Sales'));
  await tab.page.unrouteAll({ behavior: 'wait' });
});

it('shows no figures for a line that it cannot read, and keeps the other rows', async () => {
  await tab.page.route('**/line', (route) => route.abort());
  await seeFigures('Entrants – Served – To pay – Bought – Lapsed –');
  await see('Its state could not be read', rowOf('Sneaker'));
  expect(await panel('Sales').locator('.alert').textContent()).toBe('');
  await tab.page.unrouteAll({ behavior: 'wait' });
});

it('shows a closed line, and warns before a line becomes a race', async () => {
  const windows = { reservationWindow: between(-600, -60), saleWindow: between(-60, -1) };
  await bodyOf(patchProduct(fleet.b.api, await stored(), windows));
  await see('Line closed', rowOf('Sneaker'));

  await press('Edit', rowOf('Sneaker'));
  await input('Turns per minute').fill('5');
  await input('Sold by').selectOption('race');
  await see('Saving ends the line', dialog());
  await save();
  expect(await stored()).toMatchObject({ allocation: 'race', admitPerMinute: null });
  await see('Ended', rowOf('Sneaker'));
  await seeFigures('');
});
