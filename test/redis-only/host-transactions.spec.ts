import { AsyncLocalStorage } from 'node:async_hooks';
import { Injectable } from '@nestjs/common';
import { ClsPluginTransactional, TransactionHost } from '@nestjs-cls/transactional';
import { ClsModule } from 'nestjs-cls';
import { Batched, CachedRead, defineCache, DelayedEvict } from '../../src/index.js';
import { startRedis } from '../support/index.js';
import { startOnRedis } from './support.js';

const titles = defineCache<number, string>({ name: 'title' });
/** The name of the current transaction, as the app's own database client would find it. */
let transactionName: () => string;

@Injectable()
class Articles {
  @Batched()
  async insert(ids: number[]) {
    return new Map(ids.map((id) => [id, transactionName()]));
  }

  @CachedRead(titles)
  async title(_id: number) {
    return transactionName();
  }

  @DelayedEvict(titles)
  async write(_id: number, work: () => Promise<unknown>) {
    return work();
  }
}

function withNestjsCls() {
  const adapter = {
    connection: {},
    optionsFactory: () => ({
      wrapWithTransaction: (_, work, setClient) => (setClient('open'), work()),
      getFallbackInstance: () => 'none',
    }),
  };
  const plugins = [new ClsPluginTransactional({ adapter })];
  transactionName = () => TransactionHost.getInstance().tx;
  return {
    imports: [ClsModule.forRoot({ global: true, plugins })],
    options: {},
    inTransaction: (work) => TransactionHost.getInstance().withTransaction(work),
  };
}

function withOwnStorage() {
  const storage = new AsyncLocalStorage<string>();
  transactionName = () => storage.getStore() ?? 'none';
  return {
    imports: [],
    options: { inTransaction: () => storage.getStore() !== undefined },
    inTransaction: (work) => storage.run('open', work),
  };
}

describe.each([withNestjsCls, withOwnStorage])('%p', (setUp) => {
  let redis, app, articles: Articles, inTransaction;

  beforeAll(async () => {
    const { imports, options, ...host } = setUp();
    inTransaction = host.inTransaction;
    redis = await startRedis({ durable: false });
    const metadata = { imports, providers: [Articles] };
    app = await startOnRedis(redis, metadata, { ...options, scope: () => 'tenant' });
    articles = app.get(Articles);
  });
  afterAll(() => app.close().then(() => redis.stop()));

  it("takes no other caller into a transaction's batch", async () => {
    const first = inTransaction(() => articles.insert([1]));
    const second = Promise.resolve().then(() => articles.insert([2]));
    expect(await Promise.all([first, second])).toEqual([
      new Map([[1, 'open']]),
      new Map([[2, 'none']]),
    ]);
  });

  it('caches nothing that a transaction has read', async () => {
    expect(await inTransaction(() => articles.title(1))).toBe('open');
    expect(await articles.title(1)).toBe('none');
  });

  it('refuses an eviction that would come before the commit', async () => {
    const write = jest.fn();
    await expect(inTransaction(() => articles.write(1, write))).rejects.toThrow(
      'before its commit',
    );
    expect(write).not.toHaveBeenCalled();
    await articles.write(1, () => inTransaction(() => articles.write(2, write)));
    expect(write).toHaveBeenCalledTimes(1);
  });
});
