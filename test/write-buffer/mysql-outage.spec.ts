import { setTimeout as sleep } from 'node:timers/promises';
import { createShoppers, until, untilEvictionsAreOver, useFleet } from '../support/index.js';
import {
  bufferStatus,
  createReservable,
  reserve,
  reservedBy,
  sortedIds,
  statusOf,
} from './shop.js';

const OUTAGE_SECONDS = 30;

const fleet = useFleet({ instances: 1 });

it('takes reservations through 30 s without MySQL, and then stores each once', async () => {
  const { a, mysql } = fleet;
  const product = await createReservable(a);
  const shoppers = await createShoppers(a.api, 10 * OUTAGE_SECONDS);
  const order = (shopper, key) =>
    a.api.post('/v1/orders', {
      token: shopper.token,
      key,
      body: { productId: product.id, quantity: 1 },
    });

  await untilEvictionsAreOver(fleet);
  await a.api.get(`/v1/products/${product.id}`);
  await Promise.all(shoppers.map((shopper) => statusOf(a, product, shopper)));
  await mysql.kill();

  for (let second = 0; second < OUTAGE_SECONDS; second++) {
    const aSecond = sleep(1_000);
    // Half of them are repeats.
    const senders = shoppers.slice(Math.max(second - 1, 0) * 10, (second + 1) * 10);
    const answers = await Promise.all(senders.map((shopper) => reserve(a, product, shopper)));
    expect(answers.map(({ status }) => status)).toEqual(senders.map(() => 202));
    expect((await order(senders[0], `during-${second}`)).status).toBe(503);
    expect(await statusOf(a, product, senders[0])).toBe(503);
    await aSecond;
  }
  expect(await bufferStatus(a)).toBe('down');

  await mysql.start();
  await until(async () => (await reservedBy(mysql, product)).length >= shoppers.length);
  expect(await reservedBy(mysql, product)).toEqual(sortedIds(shoppers));
  expect((await a.api.admin.get('/v1/admin/dead-letters')).body.items).toEqual([]);
  expect((await order(shoppers[0], 'after')).status).toBe(201);
}, 90_000);
