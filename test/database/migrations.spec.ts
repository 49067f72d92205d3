import { Module } from '@nestjs/common';
import { Migrations } from '../../src/index.js';
import { startApp } from '../support/app.js';
import { until, useServers } from '../support/index.js';

const servers = useServers();

class CreateArticles1900000000000 {
  up = (runner) => runner.query('CREATE TABLE articles (id INT PRIMARY KEY)');
  down = (runner) => runner.query('DROP TABLE articles');
}

@Migrations(CreateArticles1900000000000)
@Module({})
class ArticlesModule {}

it("runs a module's migration once when apps start together, apart from the host's record", async () => {
  const apps = await Promise.all(
    [1, 2, 3].map(() => startApp({ ...servers, imports: [ArticlesModule] })),
  );
  await Promise.all(apps.map((app) => app.close()));
  const tables = (await servers.mysql.query('SHOW TABLES')).flatMap(Object.values);
  expect(tables.filter((name) => !name.startsWith('breakwater_'))).toEqual(['articles']);
  const runs = await servers.mysql.query(
    `SELECT name FROM breakwater_migrations WHERE name LIKE '%Articles%'`,
  );
  expect(runs).toHaveLength(1);
});

it('leaves no connection open when a migration fails', async () => {
  class Fail1900000000001 {
    up = (runner) => runner.query('SELECT nonsense');
  }
  @Migrations(Fail1900000000001 as any)
  @Module({})
  class FailingModule {}

  const clients = async () =>
    (await servers.redis.call('CLIENT', 'LIST')).trim().split('\n').length;
  const before = await clients();
  await expect(startApp({ ...servers, imports: [FailingModule] })).rejects.toThrow('nonsense');
  await until(async () => (await clients()) <= before);
});
