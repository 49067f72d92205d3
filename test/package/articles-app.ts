import { startAll, startInstance, stopAll, type useServers } from '../support/index.js';
import type { Host } from './hosts.js';

const REFUSED = expect.stringContaining('a method that had joined it failed');

/** Builds `fixtures/articles` in a host app, and tests it in two processes: Express and Fastify. */
export function testArticlesApp(
  getHost: () => Host,
  servers: ReturnType<typeof useServers>,
  tsconfig: string,
) {
  let compilerOutput;
  let instances: any[] = [];

  beforeAll(async () => {
    const host = getHost();
    host.copy('articles');
    compilerOutput = await host.compile(tsconfig);
    await servers.mysql.query(
      'CREATE TABLE articles (id INT AUTO_INCREMENT PRIMARY KEY, title TEXT)',
    );
    await servers.mysql.query('CREATE TABLE notes (text VARCHAR(50) PRIMARY KEY)');
    const entry = `${host.dir}/dist/main.js`;
    instances = await startAll(
      ['express', 'fastify'].map((ADAPTER) =>
        startInstance({ ...servers, entry, env: { ADAPTER } }),
      ),
    );
  }, 300_000);
  afterAll(() => stopAll(instances));

  const readOnBoth = async (id) =>
    (await Promise.all(instances.map(({ api }) => api.get(`/articles/${id}`)))).flatMap(
      ({ body }) => body,
    );

  it('compiles under strict, with the declarations checked too', () => {
    expect(compilerOutput).toBe('');
  });

  it('never reads an old value on either process once a write has returned', async () => {
    const [express, fastify] = instances;
    expect((await express.api.get('/articles/1')).headers['x-powered-by']).toBe('Express');
    expect(await readOnBoth(1)).toEqual(Array(4).fill(null));
    await fastify.api.post('/articles', { body: { title: 'First' } });
    expect(await readOnBoth(1)).toEqual(Array(4).fill('First'));

    for (let round = 0; round < 100; round++) {
      const title = `Title ${round}`;
      const write = instances[round % 2].api.put('/articles/1', { body: { title } });
      await Promise.all([write, readOnBoth(1)]);
      expect(await readOnBoth(1)).toEqual(Array(4).fill(title));
    }
  });

  it('answers from the cache, and not from MySQL', async () => {
    await servers.mysql.query(`INSERT INTO articles VALUES (50, 'Cached')`);
    await readOnBoth(50);
    await servers.mysql.query('DELETE FROM articles WHERE id = 50');
    expect(await readOnBoth(50)).toEqual(Array(4).fill('Cached'));
  });

  describe.each([
    ["the app's own pool", 0],
    ['a guarded pool', 1],
  ])('on %s', (_, index) => {
    /** Calls a route of `fixtures/articles/transactions.ts` on an empty table. */
    async function outcomeOf(route) {
      await servers.mysql.query('DELETE FROM notes');
      const { status, body } = await instances[index].api.post(`/try/${route}`);
      expect(status).toBe(201);
      const rows = await servers.mysql.query('SELECT text FROM notes ORDER BY text');
      return { answer: body, stored: rows.map(({ text }) => text) };
    }

    it("has a repository join a decorated method's transaction", async () => {
      expect(await outcomeOf('join')).toEqual({
        answer: { inside: ['a'], outside: [] },
        stored: ['a'],
      });
    });

    it('undoes every kind of write when the method fails', async () => {
      expect(await outcomeOf('rollback')).toEqual({ answer: ['on purpose'], stored: [] });
    });

    it("has a decorated method join the app's own dataSource.transaction()", async () => {
      expect(await outcomeOf('host-transaction')).toEqual({
        answer: ['on purpose'],
        stored: ['committed'],
      });
    });

    it('undoes only the savepoint when a nested transaction fails', async () => {
      expect((await outcomeOf('savepoint')).stored).toEqual(['after', 'before']);
    });

    it("keeps the app's transaction open when it refuses to release a savepoint", async () => {
      expect(await outcomeOf('refused-savepoint')).toEqual({
        answer: [REFUSED],
        stored: ['after', 'before'],
      });
    });

    it("leaves the app's query runner usable when it refuses a commit", async () => {
      expect(await outcomeOf('refused-commit')).toEqual({ answer: [REFUSED], stored: ['second'] });
    });

    it('runs a hook after a commit, and not after a rollback', async () => {
      expect((await outcomeOf('after-commit')).answer).toEqual([['committed']]);
    });

    it("commits and undoes a subscriber's write with the write that it saw", async () => {
      const { stored } = await outcomeOf('subscriber');
      expect(stored).toEqual(['subscriber saw watched 1', 'watched 1']);
    });
  });

  it('drains a write buffer', async () => {
    await servers.mysql.query('DELETE FROM notes');
    expect((await instances[0].api.post('/try/drain')).status).toBe(201);
    expect(await servers.mysql.query('SELECT text FROM notes')).toEqual([{ text: 'buffered' }]);
  });

  it('counts across both processes', async () => {
    const totals: number[] = [];
    for (const { api } of instances) totals.push(...(await api.post('/try/count')).body);
    expect(totals).toEqual([1, 2]);
  });

  it('gets no routes and no shop tables', async () => {
    for (const path of ['/v1/products', '/health/live', '/metrics', '/docs']) {
      for (const { api } of instances) expect((await api.get(path)).status).toBe(404);
    }
    const tables = (await servers.mysql.query('SHOW TABLES')).flatMap(Object.values);
    expect(tables.filter((name) => !name.startsWith('breakwater_'))).toEqual(['articles', 'notes']);
  });
}
