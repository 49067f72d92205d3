import { createProduct, mapConcurrent, until, useFleet, ZONE_AT_NOON } from '../support/index.js';

const fleet = useFleet({ sharedMysql: true, env: { TIME_ZONE: ZONE_AT_NOON } });

const view = (id, body?, instance = fleet.a) =>
  instance.api.post(`/v1/products/${id}/views`, { body });
const stats = async (id) => (await fleet.b.api.get(`/v1/products/${id}/stats`)).body;
const leaders = async (query) => (await fleet.b.api.get(`/v1/leaderboards/views${query}`)).body;
const viewTimes = (id, times, body = (_index): unknown => undefined) =>
  mapConcurrent(Array(times).keys(), 64, async (index) => {
    expect((await view(id, body(index), fleet.instances[index % 2])).status).toBe(204);
  });
const within2s = (read, expected) =>
  until(async () => (expect(await read()).toEqual(expected), true), { timeout: 2_000 });

it('has no views and no leaders at first', async () => {
  const { id } = await createProduct(fleet.a.api);
  expect(await stats(id)).toEqual({ views: 0, uniqueVisitors: 0 });
  expect(await leaders('')).toEqual({ items: [] });
});

it('shows the views of every instance within 2 s, and each visitor once', async () => {
  const { id } = await createProduct(fleet.a.api);
  await viewTimes(id, 300, (index) => ({ visitorId: ['ada', ' ada ', 7, '7', '🌊'][index % 5] }));
  await viewTimes(id, 10, (index) => [undefined, '', {}, { visitorId: null }][index % 4]);
  await within2s(() => stats(id), { views: 310, uniqueVisitors: 3 });
});

it('ranks products within 2 s, and drops a draft or a deleted one at once', async () => {
  const products = await mapConcurrent('ABCD', 1, (name) => createProduct(fleet.a.api, { name }));
  const items = products.map(({ id, name }, rank) => ({ productId: id, name, views: 404 - rank }));
  await leaders('?period=all&limit=4');
  for (const { productId, views } of items) await viewTimes(productId, views);
  await within2s(() => leaders('?period=all&limit=4'), { items });
  expect(await leaders('?period=day&limit=2')).toEqual({ items: items.slice(0, 2) });

  const { admin } = fleet.a.api;
  await admin.patch(`/v1/admin/products/${products[0].id}`, { body: { status: 'draft' } });
  await admin.delete(`/v1/admin/products/${products[1].id}`);
  await within2s(() => leaders('?limit=1'), { items: [items[2]] });
  expect(await leaders('?period=day&limit=2')).toEqual({ items: items.slice(2) });
});

it('answers 404 for a missing product or a draft, and counts nothing', async () => {
  const { id } = await createProduct(fleet.a.api, { status: 'draft' });
  for (const unseen of [id, 999_999]) {
    expect((await view(unseen)).status).toBe(404);
    expect((await stats(unseen)).code).toBe('not_found');
  }
  await fleet.a.api.admin.patch(`/v1/admin/products/${id}`, { body: { status: 'live' } });
  await view(id);
  await within2s(() => stats(id), { views: 1, uniqueVisitors: 0 });
  await fleet.b.api.admin.patch(`/v1/admin/products/${id}`, { body: { status: 'draft' } });
  expect([(await view(id)).status, (await view(id)).status]).toEqual([404, 404]);
});

it('names the field at fault in bad input', async () => {
  const { id } = await createProduct(fleet.a.api);
  await viewTimes(id, 4);
  const answers = [
    ['id', (await view('1e3')).body],
    ['id', (await view(`0${id}`)).body],
    ['id', (await view(`${id}.0`)).body],
    ['visitorId', (await view(id, { visitorId: 'x'.repeat(256) })).body],
    ['visitorId', (await view(id, { visitorId: {} })).body],
    ['visitor', (await view(id, { visitor: 'ada' })).body],
    ['period', await leaders('?period=week')],
    ['limit', await leaders('?limit=101')],
  ];
  for (const [field, body] of answers) {
    expect(body).toMatchObject({ status: 400, errors: [{ field }] });
  }
});
