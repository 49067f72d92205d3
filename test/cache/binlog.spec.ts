import { setTimeout as sleep } from 'node:timers/promises';
import { BinlogFollower } from '../../src/common/cache/binlog/binlog-follower.js';
import { BinlogStream } from '../../src/common/cache/binlog/binlog-stream.js';
import { InvalidationLog } from '../../src/common/cache/invalidation/invalidation-log.js';
import { Sweeper } from '../../src/common/cache/outbox/sweeper.js';
import { defineCache } from '../../src/index.js';
import { stopAll, until, useServers } from '../support/index.js';
import { ARTICLES_TABLE, giving, newId, range, startLinkedNodes, startNode } from './probe.js';

/** In the packet that asks for the binlog: the end of its header, and then the command. */
const BINLOG_DUMP = '\0\0\0\x12';

const articles = defineCache<number, string>({
  name: 'article',
  table: { name: 'articles', key: 'id', bloom: true },
});
const byTitle = defineCache<string, string>({
  name: 'by-title',
  table: { name: 'articles', key: (row) => String(row.title) },
});
const caches = { articles, byTitle };
const servers = useServers({ topology: 'single' });
const sql = (statement, ...parameters) => servers.mysql.query(statement, parameters);
const rename = (id, title) => sql('REPLACE INTO articles (id, title) VALUES (?, ?)', id, title);
const leader = () => until(() => nodes.find((node) => node.health().binlog.detail === 'leading'));
const standby = () =>
  until(() => nodes.find((node) => node.health().binlog.detail === 'standing by'));
const filterOf = (node) => until(() => node.inside(articles).knownIds.bytesInUse);
const holdsEverywhere = (id, title, timeout = 2_000) =>
  until(
    async () =>
      (await Promise.all(nodes.map((node) => node.articles.title(id)))).every(
        (seen) => seen === title,
      ),
    { timeout },
  );
const healLinks = () => nodes.forEach((node) => node.mysqlLink.heal());
let nodes;

beforeAll(async () => {
  await sql(ARTICLES_TABLE);
  await sql(
    'INSERT INTO articles VALUES ?',
    range(1_000_000, 12_000).map((id) => [id, 'seed']),
  );
  nodes = await startLinkedNodes(2, servers, caches);
});
afterAll(() => stopAll(nodes));

/** Half the wait of `settle`, which goes round twice for work that these tests do not cause. */
async function caughtUp() {
  // After a cut, the other instance may be back first.
  await until(() => nodes[0].health().mysql.status === 'up');
  await nodes[0].app.get(BinlogFollower).settle();
  await nodes[0].app.get(Sweeper).settle();
}

/** An article that every instance holds, and whose evictions are over. */
async function cachedArticle(id: number | bigint = newId()) {
  await rename(id, 'old');
  await caughtUp();
  await holdsEverywhere(id, 'old');
  return id;
}

/** Ends the leader's stream, and holds back all that the next one is sent. */
async function silenceStream() {
  const held = nodes.map((node) => node.mysqlLink.holdReplyTo(BINLOG_DUMP));
  const [newest] = await sql(
    `SELECT id FROM information_schema.processlist WHERE command = 'Binlog Dump' ORDER BY id DESC`,
  );
  await sql('KILL ?', newest.id);
  await Promise.race(held);
}

describe('the bloom filter', () => {
  it('hides none of the rows that were there before it', async () => {
    await filterOf(nodes[0]);
    expect((await nodes[0].articles.titles(range(1_000_000, 12_000))).size).toBe(12_000);
    expect(await nodes[0].articles.read('01000000', giving('as MySQL reads it'))).toBe(
      'as MySQL reads it',
    );
  });

  it('refuses an absent id, and finds it on every instance as soon as it is created', async () => {
    const [id, [a, b]] = [newId(), nodes];
    await filterOf(b);
    // A read while the filter stood down would cache "not found", which then answers in its place.
    await until(() => b.caches.peek(articles, id) === null);
    const refusals = b.count(articles, 'bloomRefusals');
    expect(await b.articles.title(id)).toBeNull();
    expect(b.count(articles, 'bloomRefusals')).toBe(refusals + 1);
    await a.articles.save(id, 'new');
    expect(await b.articles.title(id)).toBe('new');
  });

  it('does not hide a row that was created during a gap in the log', async () => {
    const [id, writer, reader] = [newId(), await leader(), await standby()];
    await filterOf(reader);
    reader.redisLink.cut();
    await writer.articles.save(id, 'new');
    await writer.settle();
    await servers.redis.call('XTRIM', 'breakwater:cache:{log}:stream', 'MAXLEN', 0);
    reader.redisLink.heal();
    await reader.until('up');
    await filterOf(reader);
    expect(await reader.articles.title(id)).toBe('new');
  });
});

describe('the follower', () => {
  const redisNow = async () => {
    const [seconds, micros] = await servers.redis.call('TIME');
    return seconds * 1000 + micros / 1000;
  };
  const heartbeatOf = (follower) =>
    until(() =>
      servers.redis.call('HGET', 'breakwater:cache:{log}:registry', `binlog:${follower}`),
    );

  it('does not look up to date because a heartbeat was held up on its way', async () => {
    const [node] = nodes;
    await node.until('up');
    node.redisLink.stall();
    const sending = node.app
      .get(InvalidationLog)
      .heartbeat('late', performance.now())
      .catch(() => {});
    await sleep(50);
    const sentBy = await redisNow();
    await sleep(50);
    node.redisLink.heal();
    await sending;
    expect(Number(await heartbeatOf('late'))).toBeLessThan(sentBy);
    await node.until('up');
  });

  it('does not look up to date because the Redis before this one had a faster clock', async () => {
    await nodes[0].until('up');
    const log = nodes[0].app.get(InvalidationLog);
    // As it is after such a failover, until the instance registers again.
    log.toRedisTime += 60_000;
    await log.heartbeat('lagging', performance.now() - 5_000);
    expect(Number(await heartbeatOf('lagging'))).toBeLessThanOrEqual((await redisNow()) - 5_000);
  });

  it("hits the method's entry with an id past 2^53, and both keys of a changed row", async () => {
    const id = await cachedArticle(9007199254740993n);
    const read = (title, value) => nodes[0].byTitle.read(title, giving(value));
    await Promise.all([read('old', 'before'), read('new', 'before')]);
    await sql(`UPDATE articles SET title = 'new' WHERE id = ?`, id);
    await holdsEverywhere(id, 'new');
    await until(
      async () =>
        (await read('old', 'after')) === 'after' && (await read('new', 'after')) === 'after',
    );
  });

  it('leaves no old value when an event arrives before its row is visible', async () => {
    const { isMariadb } = servers.mysql;
    const semiSync = `rpl_semi_sync_${isMariadb ? 'master' : 'source'}`;
    if (!isMariadb) await sql(`INSTALL PLUGIN ${semiSync} SONAME 'semisync_source.so'`);
    const id = await cachedArticle();
    // With no replica to answer, a commit is logged at once and becomes visible after the timeout.
    await sql(`SET GLOBAL ${semiSync}_wait_point = AFTER_SYNC, GLOBAL ${semiSync}_timeout = 1200`);
    await sql(`SET GLOBAL ${semiSync}_enabled = ON`);
    const update = rename(id, 'new');
    await holdsEverywhere(id, 'new', 1_200 + 2_000);
    await update;
    expect(await servers.mysql.status(`${semiSync}_no_times`)).toBe(1);
    await sql(`SET GLOBAL ${semiSync}_enabled = OFF`);
  });

  it('follows a rotation without dropping anything', async () => {
    const [kept, changed] = [await cachedArticle(), newId()];
    await sql('FLUSH BINARY LOGS');
    await rename(changed, 'new');
    await holdsEverywhere(changed, 'new');
    expect(await nodes[0].articles.read(kept, giving('dropped'))).toBe('old');
  });

  it('follows a change of schema, and then rows of the new shape', async () => {
    const id = await cachedArticle();
    await sql(
      `ALTER TABLE articles ADD extra INT FIRST; UPDATE articles SET title = 'new' WHERE id = ?`,
      id,
    );
    await caughtUp();
    await holdsEverywhere(id, 'new');
    await rename(id, 'newer');
    await holdsEverywhere(id, 'newer');
  });

  it.each([
    'binlog_row_image = MINIMAL',
    'binlog_format = STATEMENT',
    'binlog_transaction_compression = ON',
  ])('follows a session that sets %s', async (setting) => {
    // MariaDB compresses each event instead, and only for the whole server.
    const compresses = servers.mysql.isMariadb && setting.includes('compression');
    const id = await cachedArticle();
    const read = (value) => nodes[0].byTitle.read('old', giving(value));
    expect(await read('before')).toBe('before');
    const session = await servers.mysql.connect();
    await session.query(
      compresses
        ? 'SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10'
        : `SET SESSION ${setting}`,
    );
    await session.query(`UPDATE articles SET title = 'new' WHERE id = ?`, [id]);
    await session.end();
    await until(async () => (await read('after')) === 'after', { timeout: 2_000 });
    if (compresses) await sql('SET GLOBAL log_bin_compress = OFF');
  });

  it('follows an XA transaction that commits long after it was logged', async () => {
    const [id, session] = [await cachedArticle(), await servers.mysql.connect()];
    await session.query(
      `XA START 'x'; UPDATE articles SET title = 'new' WHERE id = ?; XA END 'x'; XA PREPARE 'x'`,
      [id],
    );
    await caughtUp();
    await holdsEverywhere(id, 'old');
    await session.query(`XA COMMIT 'x'`);
    await session.end();
    await holdsEverywhere(id, 'new');
  });

  it('follows what foreign keys cascade, and drops nothing for other changes of a parent', async () => {
    const cascading = (column, parent) =>
      `FOREIGN KEY (${column}) REFERENCES ${parent} (id) ON DELETE CASCADE ON UPDATE CASCADE`;
    const id = newId();
    await sql(`
      CREATE TABLE sites (id INT PRIMARY KEY, visits INT);
      CREATE TABLE authors (id INT PRIMARY KEY, site INT, ${cascading('site', 'sites')});
      ALTER TABLE articles ADD author INT, ADD ${cascading('author', 'authors')};
      INSERT INTO sites VALUES (1, 0);
      INSERT INTO authors VALUES (1, 1);
      INSERT INTO articles (id, title, author) VALUES (${id}, 'old', 1)`);
    const isEvictedBy = async (statement) => {
      expect(await nodes[0].articles.title(id)).toBe('old');
      await sql(statement);
      await caughtUp();
      return !nodes[0].inside(articles).local.get(String(id));
    };
    await caughtUp();
    expect(await isEvictedBy('UPDATE sites SET visits = 1')).toBe(false);
    expect(await isEvictedBy('UPDATE authors SET id = 2')).toBe(true);
    expect(await isEvictedBy('DELETE FROM sites')).toBe(true);
    await holdsEverywhere(id, null);
  });

  it('drops the caches of a truncated table', async () => {
    const id = await cachedArticle();
    await sql('TRUNCATE articles');
    await holdsEverywhere(id, null);
  });

  it('keeps to 2 s behind a transaction that takes longer than that to read', async () => {
    await sql('CREATE TABLE bulk (filler MEDIUMTEXT)');
    const id = await cachedArticle();
    const reading = jest.spyOn(BinlogStream.prototype, 'take');
    const { socket } = (await until(() => reading.mock.contexts[0])).feed;
    reading.mockRestore();
    for (const node of nodes) node.mysqlLink.throttle(4_000_000);
    await sql(`INSERT INTO bulk VALUES ${Array(160).fill(`(REPEAT('x', 100000))`).join()}`);
    await rename(id, 'new');
    await holdsEverywhere(id, 'new').finally(healLinks);
    // Decoding what was already on its way would hold up the drop by seconds.
    expect([socket.destroyed, socket.readableEnded]).toEqual([true, false]);
  });

  it('drops nothing for a stream that is slow to begin, as in a busy process', async () => {
    const [kept, changed] = [await cachedArticle(), await cachedArticle()];
    await silenceStream();
    await rename(changed, 'new');
    // Longer than a flood is given.
    await sleep(1_500);
    healLinks();
    await holdsEverywhere(changed, 'new');
    expect(await nodes[0].articles.read(kept, giving('dropped'))).toBe('old');
  });

  it('gives up a stream that stays silent, within the time of a change of leader', async () => {
    const id = await cachedArticle();
    await silenceStream();
    await rename(id, 'new');
    await holdsEverywhere(id, 'new', 7_000).finally(healLinks);
  });

  it('holds no lock that a successor needs, should it freeze while saving its position', async () => {
    await caughtUp();
    const held = (await leader()).mysqlLink.holdReplyTo('INTO breakwater_binlog_checkpoints');
    await rename(newId(), 'new');
    const release = await held;
    const locking = sql('SELECT * FROM breakwater_binlog_checkpoints FOR UPDATE NOWAIT');
    expect(await locking.finally(release)).toHaveLength(1);
  });

  it('goes on when its leader is cut off from Redis', async () => {
    const [id, cutOff] = [await cachedArticle(), await leader()];
    cutOff.redisLink.cut();
    await rename(id, 'new');
    await holdsEverywhere(id, 'new');
    cutOff.redisLink.heal();
    await cutOff.until('up');
  });

  it('resumes from its checkpoint, and meanwhile stands the bloom filter down', async () => {
    const [kept, changed] = [await cachedArticle(), await cachedArticle()];
    await filterOf(nodes[0]);
    for (const node of nodes) node.mysqlLink.cut();
    await rename(changed, 'new');
    await until(() => nodes[0].caches.peek(articles, 404_404) === undefined, { timeout: 2_200 });
    expect(nodes[0].health().binlog.status).toBe('down');
    healLinks();
    await holdsEverywhere(changed, 'new', 7_000);
    expect(await nodes[0].articles.read(kept, giving('dropped'))).toBe('old');
  });

  it('drops its caches when its position has been purged', async () => {
    const id = await cachedArticle();
    for (const node of nodes) node.mysqlLink.cut();
    await rename(id, 'new');
    await sql('FLUSH BINARY LOGS');
    await until(async () => {
      await sql('PURGE BINARY LOGS TO ?', (await sql('SHOW BINARY LOGS')).at(-1).Log_name);
      return (await sql('SHOW BINARY LOGS')).length === 1;
    });
    healLinks();
    await holdsEverywhere(id, 'new', 7_000);
  });

  it.each([
    ['binlog_row_image is MINIMAL, not FULL', 'SET GLOBAL binlog_row_image = MINIMAL'],
    [
      'the account lacks REPLICATION SLAVE or REPLICATION CLIENT',
      `SET GLOBAL binlog_row_image = FULL; REVOKE REPLICATION SLAVE ON *.* FROM breakwater@'127.0.0.1'`,
    ],
  ])('is off, and the cache works, where %s', async (detail, change) => {
    await stopAll(nodes.splice(0));
    // The last leader's heartbeat is in there, and would keep a bloom filter in use for 2 s.
    await servers.redis.call('DEL', 'breakwater:cache:{log}:registry');
    await sql(change);
    const node = await startNode(servers, caches);
    nodes.push(node);
    await node.until('up');
    await until(() => node.health().binlog?.status === 'off');
    expect(node.health()).toMatchObject({ binlog: { detail }, cache: { status: 'up' } });
    const id = newId();
    await rename(id, 'unannounced');
    expect(await node.articles.title(id)).toBe('unannounced');
  });
});
