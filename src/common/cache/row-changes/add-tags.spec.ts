import { Catalog } from '../dependencies/catalog.js';
import { dependenciesOf } from '../dependencies/dependency.js';
import { TagSet } from '../dependencies/tag-set.js';
import { addTags, concernsDatabase } from './add-tags.js';
import { readMessage } from './read-message.js';

const table = (name, kinds) => {
  const columns = Object.entries(kinds).map(([name, kind]) => ({ name, kind, isIndexed: true }));
  return [name, { name, columns, hasHiddenColumn: false }];
};
const catalog = new Catalog({
  database: 'blog',
  tables: new Map([
    table('posts', { id: 'integer', slug: 'text', body: 'text' }),
    table('files', { hash: 'bytes' }),
    table('counts', { n: 'integer' }),
    table('users', { id: 'integer', name: 'text', born: 'other', avatar: 'bytes' }),
  ] as never),
  views: new Map(),
  cascades: [{ into: 'posts', table: 'sites', column: 'id', onDelete: false, onUpdate: true }],
  withTriggers: new Set(),
});
const own = (_, key) => key;
const BY_COLUMN = dependenciesOf('post', {
  'posts.id': own,
  'posts.slug': own,
  'files.hash': own,
  'counts.n': own,
});
const EVERY_TABLE = ['table:counts', 'table:files', 'table:posts'];

/** Sorted, and without the `change` tag that every row evicts. */
function tagsOf(message, dependencies = BY_COLUMN) {
  const set = new TagSet(100);
  addTags(readMessage(message), { dependencies, catalog }, [set]);
  const tags = set.take().sort();
  return tags.filter((tag) => !tag.startsWith('change:'));
}
const keysOf = (message, key) =>
  tagsOf(message, dependenciesOf('user', {}, { name: 'users', key }));

const canal = (type, table, data, rest = {}) => ({
  database: 'blog',
  table,
  type,
  isDdl: false,
  sql: '',
  data,
  old: null,
  ...rest,
});
const maxwell = (type, table, data?, old?) => ({ database: 'blog', table, type, data, old });
const debezium = (op, table, before, after, source = {}) => ({
  op,
  before,
  after,
  source: { db: 'blog', table, snapshot: 'false', ...source },
  ts_ms: 1,
});
const withSchema = (payload, ...fields) => ({
  schema: { type: 'struct', fields: ['before', 'after'].map((field) => ({ field, fields })) },
  payload,
});

const post = (id, slug) => ({ id, slug, body: 'text' });
const POST = ['row:posts.id=7', 'row:posts.slug=a'];

describe('a changed row', () => {
  it.each([
    ['an insert of Canal', canal('INSERT', 'posts', [post('7', 'A')])],
    ['a delete of Canal', canal('DELETE', 'posts', [post('7', 'A')])],
    ['an insert of Maxwell', maxwell('insert', 'posts', post(7, 'A'))],
    ['a delete of Maxwell', maxwell('delete', 'posts', post(7, 'A'))],
    ['a bootstrapped row of Maxwell', maxwell('bootstrap-insert', 'posts', post(7, 'A'))],
    ['a create of Debezium', debezium('c', 'posts', null, post(7, 'A'))],
    ['a delete of Debezium', debezium('d', 'posts', post(7, 'A'), null)],
    [
      'a snapshot row of Debezium',
      debezium('r', 'posts', null, post(7, 'A'), { snapshot: 'true' }),
    ],
    ['an envelope of Debezium', withSchema(debezium('c', 'posts', null, post(7, 'A')))],
    ['names in another case', maxwell('insert', 'POSTS', { ID: 7, Slug: 'A' })],
  ])('evicts its values for %s, as an object, text or bytes', (_, message) => {
    const text = JSON.stringify(message);
    for (const form of [message, text, Buffer.from(text)]) expect(tagsOf(form)).toEqual(POST);
  });

  it.each([
    ['Canal', canal('UPDATE', 'posts', [post('7', 'b')], { old: [{ slug: 'a' }] })],
    ['Maxwell', maxwell('update', 'posts', post(7, 'b'), { slug: 'a' })],
    ['Debezium', debezium('u', 'posts', post(7, 'a'), post(7, 'b'))],
  ])('evicts its values before and after an update of %s', (_, message) => {
    expect(tagsOf(message)).toEqual([...POST, 'row:posts.slug=b']);
  });

  it("evicts for each of a Canal message's rows, and not for NULL", () => {
    const old = [{ slug: null }, { slug: 'c' }];
    const message = canal('UPDATE', 'posts', [post('7', 'a'), post('8', null)], { old });
    expect(tagsOf(message)).toEqual([...POST, 'row:posts.id=8', 'row:posts.slug=c'].sort());
  });

  it.each([
    ['a minimal image', maxwell('update', 'posts', { id: 7, slug: 'b' }, { id: 6 })],
    ['a minimal image that sets every column', maxwell('update', 'posts', post(7, 'b'))],
    ['an empty `old`', canal('UPDATE', 'posts', [post('7', 'b')], { old: [{}] })],
    [
      'an `old` of another length',
      canal('UPDATE', 'posts', [post('7', 'b')], { old: [{ id: '6' }, { id: '5' }] }),
    ],
    ['no `before`', debezium('u', 'posts', null, post(7, 'b'))],
    ['a partial `before`', debezium('u', 'posts', { id: 7 }, post(7, 'b'))],
    ['a minimal delete', maxwell('delete', 'posts', { id: 7 })],
    ['a placeholder', debezium('d', 'posts', post(7, '__debezium_unavailable_value'), null)],
    ['mangled text', canal('DELETE', 'posts', [post('7', 'caf\uFFFD')])],
    ['text as bytes', canal('DELETE', 'posts', [post('7', 'a')], { sqlType: { slug: 2004 } })],
  ])('evicts all of a column whose old value is not known from %s', (_, message) => {
    expect(tagsOf(message)).toContain('rows:posts.slug');
  });

  it('evicts a child table only if the key of its parent may have changed', () => {
    const site = { id: 1, name: 'b' };
    expect(tagsOf(maxwell('update', 'sites', site, { name: 'a' }))).toEqual([]);
    expect(tagsOf(maxwell('delete', 'sites', site))).toEqual([]);
    for (const message of [
      maxwell('update', 'sites', site, { id: 2 }),
      maxwell('update', 'sites', { id: 2 ** 53 }, { id: 2 ** 53 }),
      // Debezium reports a change of the primary key as a delete and a create.
      debezium('d', 'sites', site, null),
    ]) {
      expect(tagsOf(message)).toEqual(['table:posts']);
    }
  });

  it('evicts for dropOnDelete', () => {
    const dependencies = dependenciesOf('u', {}, { name: 'users', key: 'id', dropOnDelete: true });
    expect(tagsOf(maxwell('delete', 'users', { id: 1 }), dependencies)).toContain('delete:users');
  });
});

describe('a value', () => {
  const DECIMAL = { name: 'org.apache.kafka.connect.data.Decimal', parameters: { scale: '0' } };
  const ALL = 'rows:counts.n';

  it.each([
    [false, undefined, 'row:counts.n=0'],
    [true, undefined, ALL],
    [-1, undefined, ALL],
    [-1, { type: 'int64' }, ALL],
    [-1, { type: 'int32' }, 'row:counts.n=-1'],
    [2 ** 53, undefined, ALL],
    [1.5, undefined, ALL],
    ['1234', undefined, ALL],
    ['AP8=', DECIMAL, 'row:counts.n=255'],
    ['/w==', DECIMAL, 'row:counts.n=-1'],
    ['AP8=', { ...DECIMAL, parameters: { scale: '2' } }, ALL],
    ['', DECIMAL, ALL],
  ])("that is Debezium's integer %j, with the schema %j, evicts %s", (n, field, tag) => {
    const payload = debezium('c', 'counts', null, { n });
    expect(tagsOf(field ? withSchema(payload, { field: 'n', ...field }) : payload)).toEqual([tag]);
  });

  const file = (hash) => debezium('c', 'files', null, { hash });
  it.each([
    ['Canal', canal('INSERT', 'files', [{ hash: '\xff\x01' }], { sqlType: { hash: 2004 } })],
    ['Maxwell', maxwell('insert', 'files', { hash: '/wE=' })],
    ['Debezium', withSchema(file('/wE='), { field: 'hash', type: 'bytes' })],
  ])("that is %s's bytes is decoded", (_, message) => {
    expect(tagsOf(message)).toEqual(['row:files.hash=ff01']);
  });

  it.each([
    canal('INSERT', 'files', [{ hash: 'ab' }], { sqlType: { hash: 12 } }),
    canal('INSERT', 'files', [{ hash: '\u0100' }], { sqlType: { hash: 2004 } }),
    maxwell('insert', 'files', { hash: 'not base64' }),
    file('ff01'),
    withSchema(file('ff01'), { field: 'hash', type: 'string' }),
  ])('that is bytes in an encoding that is not certain evicts all of its column: %#', (message) => {
    expect(tagsOf(message)).toEqual(['rows:files.hash']);
  });
});

describe('a table.key function', () => {
  const user = { id: '7', name: 'Ann', born: '2001-02-03', avatar: 'a' };
  const inserted = canal('INSERT', 'users', [user], { sqlType: { avatar: 2004 } });

  it('gets integers and text as the binlog has them', () => {
    expect(keysOf(inserted, (row) => `${row.name}${row.id + 1}`)).toEqual(['key:user=ann8']);
  });

  it.each([
    maxwell('insert', 'users', { name: '"9007199254740993', id: 'ID' }),
    debezium('c', 'users', null, { name: '"9007199254740993', id: 'ID' }),
  ])('gets an integer beyond 2^53 in JSON text as an exact string: %#', (message) => {
    const key = jest.fn((row) => [row.id, row.name]);
    keysOf(JSON.stringify(message).replace('"ID"', '9007199254740993'), key);
    expect(key.mock.results[0].value).toEqual(['9007199254740993', '"9007199254740993']);
  });

  it.each([
    ['reads a date', (row) => String(row.born)],
    ['reads bytes, which may lack their padding', (row) => String(row.avatar)],
    ['reads a column that the schema lacks', (row) => row.added],
    ['asks for a column', (row) => ('born' in row ? 'a' : 'b')],
    ['asks for an own column', (row) => (Object.hasOwn(row, 'born') ? 'a' : 'b')],
    ['copies the row', (row) => String({ ...row }.born)],
  ])('evicts all of its cache if it %s', (_, key) => {
    expect(keysOf(inserted, key)).toEqual(['keys:user']);
  });

  it('evicts all of its cache if it reads a default that may stand for NULL', () => {
    const field = { field: 'name', type: 'string', optional: true, default: 'x' };
    const named = (name) => withSchema(debezium('c', 'users', null, { name }), field);
    expect(keysOf(named('x'), (row) => row.name ?? 'none')).toEqual(['keys:user']);
    expect(keysOf(named('z'), (row) => row.name ?? 'none')).toEqual(['key:user=z']);
  });
});

describe('a message with no rows', () => {
  const ALTER = 'ALTER TABLE posts ADD x INT';

  it.each([
    canal('TRUNCATE', 'posts', null, { isDdl: true, sql: 'TRUNCATE posts' }),
    canal('RENAME', 'old', null, { isDdl: true, sql: 'RENAME TABLE posts TO old' }),
    canal('QUERY', '', null, { sql: 'UPDATE posts SET slug = id' }),
    debezium('t', 'posts', null, null),
    debezium('r', 'posts', null, post(7, 'a'), { snapshot: 'last_in_data_collection' }),
    withSchema({ source: { db: 'blog' }, databaseName: 'blog', ddl: ALTER, tableChanges: [] }),
    { ...maxwell('table-alter', 'posts'), sql: ALTER },
    maxwell('bootstrap-start', 'posts', {}),
    maxwell('bootstrap-complete', 'posts', {}),
  ])('drops the table that it changes: %#', (message) => {
    expect(readMessage(message).type).not.toBe('unreadable');
    expect(tagsOf(message)).toEqual(['table:posts']);
  });

  it.each([
    [null],
    [''],
    ['null'],
    [Buffer.alloc(0)],
    [{ schema: null, payload: null }],
    [{ ts_ms: 1 }],
    [withSchema({ ts_ms: 1 })],
    [{ status: 'BEGIN', id: 'file=a,pos=1', event_count: null, data_collections: null, ts_ms: 1 }],
    [canal('MHEARTBEAT', '', null)],
  ])('evicts nothing if it is a tombstone, a heartbeat or a marker: %j', (message) => {
    expect(readMessage(message)).toEqual({ type: 'nothing' });
  });
});

describe('a message that cannot be understood', () => {
  it.each([
    canal('MERGE', 'posts', [post('7', 'a')]),
    canal('INSERT', 'posts', [7]),
    canal('INSERT', 'posts', null),
    maxwell('upsert', 'posts', post(7, 'a')),
    maxwell('insert', 'posts'),
    debezium('x', 'posts', null, post(7, 'a')),
    debezium('d', 'posts', null, null),
    { database: 'blog', table: 'posts' },
  ])('drops its table: %#', (message) => {
    expect(readMessage(message).type).toBe('unreadable');
    expect(tagsOf(message)).toEqual(['table:posts']);
  });

  it.each([
    [undefined],
    ['{"database":"blog","table":"po'],
    [Buffer.from([0xff, 0])],
    [7],
    [{}],
    [[maxwell('insert', 'posts', post(7, 'a'))]],
    [maxwell('insert', undefined, post(7, 'a'))],
    [{ id: 7, table: 'by the window' }],
    [{ id: '7', status: 'END', title: 'a bare row' }],
    [{ id: 7, ts_ms: 1 }],
  ])('drops every table if it names none: %j', (message) => {
    expect(readMessage(message).type).toBe('unreadable');
    expect(tagsOf(message)).toEqual(EVERY_TABLE);
  });
});

it.each([
  [true, { ...maxwell('insert', 'posts', {}), database: 'BLOG' }],
  [false, { ...maxwell('insert', 'posts', {}), database: 'blog2' }],
  [false, debezium('c', 'posts', null, {}, { db: 'other' })],
  [true, debezium('c', 'posts', null, {}, { db: undefined })],
  [false, { databaseName: 'other', ddl: 'DROP TABLE posts' }],
  [true, { databaseName: 'other', ddl: 'DROP TABLE blog.posts' }],
])("says %s of whether %j may be about the app's database", (expected, message) => {
  expect(concernsDatabase(readMessage(message), 'blog')).toBe(expected);
});
