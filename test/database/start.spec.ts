import { Controller, Module, Scope } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Interval, ScheduleModule, SchedulerRegistry } from '@nestjs/schedule';
import { Database, Migrations } from '../../src/index.js';
import { hostModule, startApp } from '../support/app.js';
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

it.each([
  ['binlog_format', 'STATEMENT'],
  ['max_allowed_packet', 2 ** 20],
])('refuses a MySQL whose %s would fail its writes', async (setting, value) => {
  const [{ before }] = await servers.mysql.query(`SELECT @@global.${setting} AS \`before\``);
  await servers.mysql.query(`SET GLOBAL ${setting} = ?`, [value]);
  const starting = startApp(servers).finally(() =>
    servers.mysql.query(`SET GLOBAL ${setting} = ?`, [before]),
  );
  await expect(starting).rejects.toThrow(setting);
});

describe('a start that fails', () => {
  const fail = () => {
    throw new Error('nonsense');
  };

  class Fail1900000000001 {
    up = (runner) => runner.query('SELECT nonsense');
  }
  @Migrations(Fail1900000000001)
  @Module({})
  class Migrating {}

  @Module({})
  class Feature {}

  @Module({})
  class Root {}

  @Controller()
  class Failing {
    constructor() {
      fail();
    }
  }

  const providing = (how) => ({ module: Feature, providers: [{ provide: 'it', ...how }] });
  const afterMigrating = providing({ inject: [Database], useFactory: () => 'fine' });

  async function connections() {
    const redis = (await servers.redis.call('CLIENT', 'LIST')).trim().split('\n').length;
    return redis + (await servers.mysql.status('Threads_connected'));
  }

  it.each([
    ['a migration', Migrating],
    ['a provider, before Breakwater has connected', providing({ useFactory: fail })],
    ['a controller, after it has', { ...afterMigrating, controllers: [Failing] }],
    ['the first hook', { ...providing({ useValue: { onModuleInit: fail } }), global: true }],
    ['the last hook', providing({ useValue: { onApplicationBootstrap: fail } })],
  ])('in %s, gives its error and leaves no connection open', async (_, module) => {
    const before = await connections();
    const opened = await servers.mysql.status('Connections');
    const root = await hostModule(servers);
    // Ahead of Breakwater, so that a global module's hooks are too.
    const starting = NestFactory.createApplicationContext(
      { module: Root, imports: [module, root] },
      { logger: false, abortOnError: false },
    );
    await expect(starting).rejects.toThrow('nonsense');
    // The app's own, and the one that migrates.
    await until(async () => (await servers.mysql.status('Connections')) >= opened + 2);
    await until(async () => (await connections()) <= before);
  });

  it('is not what a later failure of a hook or of a scoped provider is taken for', async () => {
    class Client {
      @Interval('again', 60_000)
      onApplicationBootstrap() {
        connect();
      }
    }
    const connect = jest.fn().mockReturnValueOnce(undefined).mockImplementation(fail);
    const providers = [Client, { provide: 'scoped', scope: Scope.REQUEST, useFactory: fail }];
    const app = await startApp({ ...servers, imports: [ScheduleModule.forRoot()], providers });

    expect(() => app.get(Client).onApplicationBootstrap()).toThrow('nonsense');
    await app.get(SchedulerRegistry).getInterval('again')._onTimeout();
    expect(connect).toHaveBeenCalledTimes(3);
    await expect(app.resolve('scoped')).rejects.toThrow('nonsense');
    expect(await app.get(Database).query('SELECT 1')).toHaveLength(1);
    await app.close();
  });
});
