import { Logger } from '@nestjs/common';
import { Caches } from '../../src/index.js';
import { productCache } from '../../src/modules/products/index.js';
import { ViewsService } from '../../src/modules/counters/index.js';
import { readConfig } from '../../src/config.js';
import { createApp } from '../../src/server/create-app.js';
import {
  ADMIN_TOKEN,
  createApi,
  createProduct,
  temporaryFolder,
  until,
  useServers,
} from '../support/index.js';

Logger.overrideLogger(false);
const servers = useServers({ sharedMysql: true, topology: 'single' });

/** Runs `check` on the whole API, with a function that views a product and gives the status. */
async function withApi(prepare, check) {
  const { dir, remove } = await temporaryFolder('data');
  const env = { DATABASE_URL: servers.mysql.url, REDIS_URL: servers.redis.url, DATA_DIR: dir };
  const app = await createApp(readConfig({ ...env, ADMIN_TOKEN }));
  prepare(app);
  await app.listen(0, '127.0.0.1');
  const api = createApi(await app.getUrl());
  try {
    const { id } = await createProduct(api);
    const view = async () => (await api.post(`/v1/products/${id}/views`)).status;
    await check(view, { app, id });
  } finally {
    api.close();
    await app.close();
    await remove();
  }
}

it("counts the view of a cached product without Nest's pipeline", () =>
  withApi(
    () => {},
    async (view, { app }) => {
      const record = jest.spyOn(app.get(ViewsService), 'record');
      await until(async () => {
        record.mockClear();
        return (await view()) === 204 && record.mock.calls.length === 0;
      });
    },
  ));

it('never skips a global guard', async () => {
  let isOpen = true;
  await withApi(
    (app) => app.useGlobalGuards({ canActivate: () => isOpen }),
    async (view, { app, id }) => {
      await until(async () => (await view()) === 204 && app.get(Caches).peek(productCache, id));
      isOpen = false;
      expect(await view()).toBe(403);
    },
  );
});
