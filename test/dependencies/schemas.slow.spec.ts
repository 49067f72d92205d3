import { Injectable } from '@nestjs/common';
import { Column, Entity, PrimaryColumn } from 'typeorm';
import { CacheRegistry } from '../../src/common/cache/cache-registry.js';
import {
  CachedRead,
  Caches,
  Database,
  defineCache,
  DelayedEvict,
  Health,
} from '../../src/index.js';
import { settle } from '../../src/testing/index.js';
import { startApp } from '../support/app.js';
import { startMysql, until, useServers } from '../support/index.js';
import { addPost, createBlog, startBlog } from './blog.js';

const servers = useServers({ topology: 'single' });
const sql = (statement, ...parameters) => servers.mysql.query(statement, parameters);
let lastName = 0;

/** An app whose only caches have these options. */
async function withCaches(options: any[], test, appOptions: any = {}) {
  const caches = options.map((one) => defineCache({ name: `cache-${++lastName}`, ...one }));
  const providers = caches.map((cache) => {
    @Injectable()
    class Reader {
      @CachedRead(cache)
      async read(_key): Promise<any> {}
    }
    return Reader;
  });
  const app = await startApp({
    ...servers,
    ...appOptions,
    providers: [...providers, ...(appOptions.providers ?? [])],
  });
  const read = (index, key, statement, ...parameters) =>
    app.get(Caches).getOrLoad(caches[index], key, async () => {
      const [row] = await app.get(Database).query<any>(statement, parameters);
      return row?.v ?? null;
    });
  const peek = (index, key) => app.get(Caches).peek(caches[index], key);
  const binlog = () => app.get(Health).report().binlog;
  try {
    await settle(app);
    await test({ app, caches, read, peek, binlog });
  } finally {
    await app.close();
  }
}

const byKey = (_, key) => key;
const UUID = '3f2504e0-4f89-11d3-9a0c-0305e82c3300';
const bytesOf = (uuid) => Buffer.from(uuid.replaceAll('-', ''), 'hex');

@Entity('typed')
class Typed {
  @PrimaryColumn('int') id: number;
  @Column('binary', { name: 'transformed', transformer: { to: bytesOf, from: String } })
  transformed: string;
}

/** Each with a value as SQL, one as the reader's key, and whether other rows leave the entry alone. */
const COLUMNS: [type: string, stored: string, key: unknown, isExact: boolean][] = [
  ['BINARY(16)', `x'${bytesOf(UUID).toString('hex')}'`, UUID, true],
  ['BINARY(16)', `x'0100'`, Buffer.from([1, 0]), true],
  ['BINARY(16)', `x'0a0b'`, '0a0b', false],
  ['VARBINARY(16)', `'abc'`, Buffer.from('abc'), true],
  ['BLOB', `x'ff00ff'`, Buffer.from([255, 0, 255]), true],
  ['BOOLEAN', 'TRUE', true, true],
  ['TINYINT UNSIGNED', '200', 200, true],
  ['MEDIUMINT', '-7', '-007', true],
  ['INT UNSIGNED', '4000000000', '4e9', true],
  ['INT', '7', '7abc', false],
  ['BIGINT', '9007199254740993', 9007199254740993n, true],
  ['BIGINT UNSIGNED', '18446744073709551615', '18446744073709551615', true],
  ['DECIMAL(10, 2)', '1.50', '1.5', true],
  ['FLOAT', '0.1', 0.1, false],
  ['BIT(1)', '1', true, false],
  ['CHAR(10)', `'Ab'`, 'aB  ', true],
  ['VARCHAR(10) CHARACTER SET latin1 COLLATE latin1_bin', `'café'`, 'café', true],
  ['VARCHAR(10) COLLATE utf8mb4_general_ci', `'Ünï'`, 'uni', true],
  ['VARCHAR(10) COLLATE utf8mb4_german2_ci', `'ä'`, 'ae', false],
  ['TEXT', `'Long'`, 'long', true],
  [`ENUM('a,b', 'c')`, `'c'`, 'c', false],
  [`ENUM('a', 'b')`, `'b'`, 2, false],
  [`SET('a', 'b')`, `'a,b'`, 'b,a', false],
  ['DATE', `'2030-01-02'`, '2030-1-2', false],
  ['DATETIME(3)', `'2030-01-02 03:04:05.678'`, new Date(0), false],
  ['TIME', `'01:02:03'`, 10203, false],
  ['YEAR', '2030', 30, false],
  ['JSON', `'[1]'`, '[1]', undefined as never],
];

it('evicts for a plain SQL update, whatever the type of the column', async () => {
  const names = COLUMNS.map((_, index) => (index === 0 ? 'transformed' : `c${index}`));
  const columns = COLUMNS.map(([type], index) => `${names[index]} ${type}`);
  await sql(`CREATE TABLE typed (id INT PRIMARY KEY, v TEXT, ${columns.join()})`);
  await sql(`INSERT INTO typed VALUES (1, 'old', ${COLUMNS.map(([, stored]) => stored).join()})`);
  const options = names.map((name) => ({ dependsOn: { [`typed.${name}`]: byKey } }));
  const test = async ({ app, read, peek }) => {
    const readAll = () =>
      Promise.all(
        COLUMNS.map(([, , key], index) => read(index, key, 'SELECT v FROM typed WHERE id = 1')),
      );
    await readAll();
    await sql('INSERT INTO typed (id) VALUES (2)');
    await settle(app);
    const kept = COLUMNS.map(([type, , key], index) => [type, peek(index, key) === 'old']);
    expect(kept.slice(0, -1)).toEqual(
      COLUMNS.slice(0, -1).map(([type, , , isExact]) => [type, isExact]),
    );

    await readAll();
    await sql(`UPDATE typed SET v = 'new' WHERE id = 1`);
    await settle(app);
    expect(await readAll()).toEqual(COLUMNS.map(() => 'new'));
  };
  await withCaches(options, test, { entities: [Typed] });
});

it.each([
  [{ dependsOn: { nowhere: 'any' } }, 'names the table "nowhere", which does not exist'],
  [
    { dependsOn: { 'plain.userId': byKey } },
    'names the column "userId", but "plain" has only: id, v',
  ],
  [{ dependsOn: { 'seen.id': byKey } }, 'names the view "seen"'],
  [{ table: { name: 'seen', key: 'id' } }, 'names the view "seen"'],
])('refuses %j at start-up', async (options, message) => {
  await sql('CREATE TABLE IF NOT EXISTS plain (id INT PRIMARY KEY, v TEXT)');
  await sql('CREATE OR REPLACE VIEW seen AS SELECT * FROM plain');
  await expect(withCaches([options], () => {})).rejects.toThrow(message);
});

it('follows a cascade that arrives by a shadow table and RENAME', async () => {
  await sql('CREATE TABLE parents (id INT PRIMARY KEY)');
  await sql('CREATE TABLE children (id INT PRIMARY KEY, parent_id INT, v TEXT)');
  await sql('INSERT INTO parents VALUES (1)');
  await withCaches([{ table: { name: 'children', key: 'id' } }], async ({ app, read }) => {
    await sql(`CREATE TABLE shadow (id INT PRIMARY KEY, parent_id INT, v TEXT,
      FOREIGN KEY (parent_id) REFERENCES parents (id) ON DELETE CASCADE)`);
    await sql(`INSERT INTO shadow VALUES (1, 1, 'here')`);
    await settle(app);
    await sql('RENAME TABLE children TO old_children, shadow TO children');
    await settle(app);
    const child = () => read(0, 1, 'SELECT v FROM children WHERE id = 1');
    expect(await child()).toBe('here');
    await sql('DELETE FROM parents');
    await settle(app);
    expect(await child()).toBeNull();
  });
});

it("evicts only the row's own entry for MariaDB's UUID, which MySQL keeps as text", async () => {
  const [{ version }] = await sql('SELECT VERSION() AS version');
  const other = 'ffffffff-4f89-41d3-9a0c-000000000000';
  await sql(
    `CREATE TABLE devices (id ${version.includes('MariaDB') ? 'UUID' : 'CHAR(36)'}, v TEXT)`,
  );
  await sql(`INSERT INTO devices VALUES (?, 'old'), (?, 'old')`, UUID, other);
  await withCaches([{ dependsOn: { 'devices.id': byKey } }], async ({ app, read, peek }) => {
    for (const [changed, kept] of [
      [UUID.toUpperCase(), other],
      [other, UUID],
    ]) {
      for (const id of [changed, kept]) await read(0, id, 'SELECT v FROM devices WHERE id = ?', id);
      await sql(`UPDATE devices SET v = 'new' WHERE id = ?`, changed);
      await settle(app);
      expect([peek(0, changed), peek(0, kept)]).toEqual([undefined, expect.any(String)]);
    }
  });
});

it("has an instance that does not lead follow another program's change of a column's type", async () => {
  await sql('CREATE TABLE codes (code VARCHAR(10), v TEXT)');
  await sql(`INSERT INTO codes VALUES ('2030-01-02', 'old')`);
  const cache = defineCache<string, any>({ name: 'code', dependsOn: { 'codes.code': byKey } });
  @Injectable()
  class Codes {
    constructor(private readonly database: Database) {}

    @CachedRead(cache)
    async find(code) {
      const [row] = await this.database.query<any>('SELECT v FROM codes WHERE code = ?', [code]);
      return row?.v ?? null;
    }
  }
  // The leader reads the new schema, and so does the one that takes over, which leaves a third.
  const apps = await Promise.all([1, 2, 3].map(() => startApp({ ...servers, providers: [Codes] })));
  const settleAll = () => Promise.all(apps.map((app) => settle(app)));
  try {
    await settleAll();
    await sql('ALTER TABLE codes MODIFY code DATE');
    await settleAll();
    for (const [index, app] of apps.entries()) {
      await app.get(Codes).find('2030-01-02');
      await sql('UPDATE codes SET v = ?', `new ${index}`);
      await settleAll();
      expect(await app.get(Codes).find('2030-01-02')).toBe(`new ${index}`);
    }
  } finally {
    await Promise.all(apps.map((app) => app.close()));
  }
});

it('keeps the entries in L2 over a deploy, unless that changes a function of dependsOn', async () => {
  await sql('CREATE TABLE deployed (id INT PRIMARY KEY)');
  const deploy = async (idOf, answer) => {
    let value;
    await withCaches(
      [{ name: 'deployed', dependsOn: { 'deployed.id': idOf } }],
      async ({ read }) => {
        value = await read(0, 1, 'SELECT ? AS v', answer);
      },
    );
    return value;
  };
  // It leads throughout, so that no start drops the caches.
  await withCaches([{ name: 'other', dependsOn: { 'deployed.id': byKey } }], async () => {
    const wrong = () => 0;
    expect([await deploy(wrong, 'a'), await deploy(wrong, 'b')]).toEqual(['a', 'a']);
    expect(await deploy(byKey, 'c')).toBe('c');
  });
});

it("has @DelayedEvict() evict what only the app's other version depends on", async () => {
  await sql('CREATE TABLE versioned (id INT PRIMARY KEY, code INT, v INT)');
  await sql('INSERT INTO versioned VALUES (1, 2, 0)');
  @Injectable()
  class Writer {
    constructor(private readonly database: Database) {}

    @DelayedEvict()
    async set(value) {
      await this.database.query('UPDATE versioned SET v = ?', [value]);
    }
  }
  await withCaches([{ dependsOn: { 'versioned.code': byKey } }], async ({ read }) => {
    const writeAndRead = async ({ app }) => {
      for (const value of [1, 2, 3, 4, 5]) {
        await app.get(Writer).set(value);
        expect(await read(0, 2, 'SELECT v FROM versioned WHERE code = 2')).toBe(value);
      }
    };
    const older = [{ dependsOn: { 'versioned.id': byKey } }];
    await withCaches(older, writeAndRead, { providers: [Writer] });
  });
});

it('has a table with a long unique key cost only its own entries, and names it in health', async () => {
  const [{ version }] = await sql('SELECT VERSION() AS version');
  // Only MariaDB allows such a key without a prefix length, and keeps a hidden column for it.
  const isMariaDb = version.includes('MariaDB');
  await sql(
    `CREATE TABLE links (id INT PRIMARY KEY, v TEXT, UNIQUE (v${isMariaDb ? '' : '(99)'}))`,
  );
  await sql('CREATE TABLE bystanders (id INT PRIMARY KEY, v TEXT)');
  await sql(`INSERT INTO links VALUES (1, 'old')`);
  const options = ['links', 'bystanders'].map((name) => ({ table: { name, key: 'id' } }));
  await withCaches(options, async ({ app, read, peek, binlog }) => {
    const link = () => read(0, 1, 'SELECT v FROM links');
    await read(1, 1, `SELECT 'kept' AS v`);
    for (const value of ['new', 'newer']) {
      await link();
      await sql('UPDATE links SET v = ?', value);
      await settle(app);
      expect([await link(), peek(1, 1)]).toEqual([value, 'kept']);
    }
    expect(binlog().detail.includes('links')).toBe(isMariaDb);
  });
});

it('drops its caches for an event that it does not understand', async () => {
  await sql('CREATE TABLE loaded (id INT PRIMARY KEY, v TEXT)');
  await sql('CREATE TABLE elsewhere (v TEXT)');
  await withCaches([{ table: { name: 'loaded', key: 'id' } }], async ({ app, read, peek }) => {
    await read(0, 1, `SELECT 'kept' AS v`);
    const connection = await servers.mysql.connect();
    await connection.query(
      `SET binlog_format = STATEMENT, @v = 'x'; INSERT INTO elsewhere VALUES (@v)`,
    );
    await connection.end();
    await settle(app);
    expect(peek(0, 1)).toBeUndefined();
  });
});

it('finds a row that was inserted with sql_log_bin = 0', async () => {
  await sql('CREATE TABLE quiet (id INT PRIMARY KEY, v TEXT)');
  await sql(`INSERT INTO quiet VALUES (1, 'first')`);
  const options = [{ table: { name: 'quiet', key: 'id', bloom: true } }];
  await withCaches(options, async ({ app, caches, read, peek }) => {
    const { knownIds } = app.get(CacheRegistry).of(caches[0]);
    await until(() => peek(0, 5) === null);
    const connection = await servers.mysql.connect();
    await connection.query(
      `SET sql_log_bin = 0; INSERT INTO quiet VALUES (5, 'above'), (-5, 'below')`,
    );
    await connection.end();
    const find = (id) => read(0, id, 'SELECT v FROM quiet WHERE id = ?', id);
    await until(async () => (await find(5)) === 'above', { timeout: 2_000 });

    expect(peek(0, -5)).toBeNull();
    knownIds.builtAt -= 60 * 60 * 1000;
    await until(async () => (await find(-5)) === 'below');
  });
});

it('says that the binlog is off if the server logs only another database', async () => {
  const mysql = await startMysql({ args: ['--binlog-do-db=another'] });
  await createBlog(mysql);
  const { id, slug } = await addPost(mysql);
  const node = await startBlog({ ...servers, mysql, breakwater: { keyPrefix: 'unlogged' } });
  try {
    expect(node.health().binlog).toEqual({
      status: 'off',
      detail: expect.stringContaining('binlog_do_db'),
    });
    await node.settle();
    await node.blog.page(slug);
    await node.blog.write(`UPDATE authors SET name = 'New' WHERE id = ?`, id);
    expect((await node.blog.page(slug)).author.name).toBe('New');
  } finally {
    await node.stop();
    await mysql.stop();
  }
});

it('reloads only the posts of the one author of 1,000 who is renamed', async () => {
  await createBlog(servers.mysql);
  const ids = Array.from({ length: 2_000 }, (_, id) => id);
  await sql(
    'INSERT INTO authors VALUES ?',
    ids.slice(0, 1_000).map((id) => [id, 'Old']),
  );
  await sql(
    'INSERT INTO posts VALUES ?',
    ids.map((id) => [id, `post-${id}`, 'Title', id % 1_000]),
  );
  const { blog, settle, stop } = await startBlog(servers);
  try {
    const readAll = () => Promise.all(ids.map((id) => blog.page(`post-${id}`)));
    await settle();
    await readAll();
    blog.loaded.length = 0;
    await sql(`UPDATE authors SET name = 'New' WHERE id = 7`);
    await settle();
    const renamed = (await readAll()).filter((post) => post!.author.name === 'New');
    expect(renamed.map((post) => post!.id)).toEqual([7, 1_007]);
    expect(blog.loaded.sort()).toEqual(['post-1007', 'post-7']);
  } finally {
    await stop();
  }
});
