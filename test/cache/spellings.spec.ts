import { Injectable } from '@nestjs/common';
import {
  Batched,
  CachedRead,
  Database,
  defineCache,
  Health,
  Transactional,
} from '../../src/index.js';
import { startApp } from '../support/app.js';
import { until, useServers } from '../support/index.js';

/** A service that reads `table` by its column `code`, through each mix of the two decorators. */
function readerOf(table: string) {
  const [alone, above] = ['alone', 'above'].map((name) =>
    defineCache<any, string>({ name: `${table}-${name}` }),
  );

  @Injectable()
  class Reader {
    lists: unknown[][] = [];

    constructor(private readonly database: Database) {}

    @CachedRead(alone, { many: true })
    cached(codes): Promise<any> {
      return this.plain(codes);
    }

    @Batched()
    batched(codes): Promise<any> {
      return this.plain(codes);
    }

    @CachedRead(above, { many: true })
    @Batched()
    both(codes): Promise<any> {
      return this.plain(codes);
    }

    @Transactional()
    async inTransaction(work) {
      return work();
    }

    private async plain(codes) {
      this.lists.push(codes);
      const sql = `SELECT code, name FROM ${table} WHERE code IN (?)`;
      const rows = await this.database.query<any>(sql, [codes]);
      return new Map(rows.map(({ code, name }) => [code, name]));
    }
  }
  return Reader;
}

const TABLES = {
  coupons: [
    'VARCHAR(20) COLLATE utf8mb4_general_ci',
    ['SALE10', 'SALE20', 'SALE30', 'SALE40', 'GLASS', 'Café', '007'],
  ],
  tokens: ['VARCHAR(20) COLLATE utf8mb4_bin', ['Secret', 'Padded']],
  numbers: ['INT', [7]],
} as const;

const servers = useServers({ topology: 'single', sharedMysql: true });
let app, coupons, tokens, numbers;

beforeAll(async () => {
  for (const [table, [type, codes]] of Object.entries(TABLES)) {
    await servers.mysql.query(`CREATE TABLE ${table} (code ${type} PRIMARY KEY, name TEXT)`);
    const rows = codes.map((code) => [code, `row ${code}`]);
    await servers.mysql.query(`INSERT INTO ${table} VALUES ?`, [rows]);
  }
  const providers = Object.keys(TABLES).map(readerOf);
  app = await startApp({ ...servers, providers });
  [coupons, tokens, numbers] = providers.map((Reader) => app.get(Reader));
  await until(() => app.get(Health).report().cache?.status === 'up');
});
afterAll(() => app?.close());
beforeEach(() => void (coupons.lists = []));

describe.each(['cached', 'batched', 'both'])('a method that is %s', (method) => {
  const read = async (reader, ...codes) => Object.fromEntries(await reader[method](codes));
  const readApart = (reader, ...codes) => Promise.all(codes.map((code) => read(reader, code)));

  it('finds a row under the spelling that was asked for', async () => {
    const codes = ['sale10', 'cafe ', 'none'];
    const rows = { sale10: 'row SALE10', 'cafe ': 'row Café' };
    expect(await read(coupons, ...codes)).toEqual(rows);
    expect(await read(coupons, ...codes)).toEqual(rows);
    expect(coupons.lists).toEqual(method === 'batched' ? [codes, codes] : [codes]);
  });

  it('finds it for each spelling in one list, and asks for each once', async () => {
    const codes = ['sale20', 'SALE20', 'Sale20'];
    expect(Object.values(await read(coupons, ...codes))).toEqual(codes.map(() => 'row SALE20'));
    expect(coupons.lists.flat()).toEqual(codes);
  });

  it('finds it for callers who spell it differently at one moment', async () => {
    expect(await readApart(coupons, 'sale30', 'SALE30')).toEqual([
      { sale30: 'row SALE30' },
      { SALE30: 'row SALE30' },
    ]);
  });

  it('finds it inside a transaction', async () => {
    expect(await coupons.inTransaction(() => read(coupons, 'sale40', 'SALE40'))).toEqual({
      sale40: 'row SALE40',
      SALE40: 'row SALE40',
    });
  });

  it('finds a number under text, and text under a number', async () => {
    expect(await read(numbers, '007', '08')).toEqual({ '007': 'row 7' });
    expect(await read(coupons, 7, '+7')).toEqual({ 7: 'row 007' });
  });

  it('gives no row to a spelling that a case-sensitive column tells apart', async () => {
    expect(await readApart(tokens, 'secret', 'Secret')).toEqual([{}, { Secret: 'row Secret' }]);
    expect(await readApart(tokens, 'padded', 'Padded ')).toEqual([{}, { 'Padded ': 'row Padded' }]);
  });

  it('gives no row to a spelling that only the fold holds equal', async () => {
    const work = () => read(coupons, 'glas', 'glass');
    expect(await work()).toEqual({ glass: 'row GLASS' });
    expect(await coupons.inTransaction(work)).toEqual({ glass: 'row GLASS' });
  });
});
