import { CreateCacheTables1798675200020 } from '../../src/common/cache/mysql/migrations/create-cache-tables.js';
import { migrate } from '../../src/common/typeorm/index.js';
import { defineCache } from '../../src/index.js';
import { until, useServers } from '../support/index.js';
import { ARTICLES_TABLE, startNode } from './probe.js';

const servers = useServers({ topology: 'single', sharedMysql: true });
/** `[7]`, as version 0.1.0 encodes the keys of `writeThrough`. */
const RELOAD_KEYS = Buffer.from('92a3627731920107', 'hex');

it('evicts and reloads what version 0.1.0 left in the outbox', async () => {
  const { mysql } = servers;
  const options = { type: 'mysql', url: mysql.url, extra: { allowPublicKeyRetrieval: true } };
  await migrate(options as any, [CreateCacheTables1798675200020]);
  await mysql.query(ARTICLES_TABLE);
  await mysql.query(`INSERT INTO breakwater_cache_outbox VALUES (1, '2020-01-01', ?, ?, ?)`, [
    'article',
    '["7"]',
    RELOAD_KEYS,
  ]);
  const node = await startNode(servers, { articles: defineCache({ name: 'article' }) });
  try {
    await until(() => node.articles.queries.length > 0);
    expect(node.articles.queries).toEqual([[7]]);
    await until(
      async () => (await mysql.query('SELECT 1 FROM breakwater_cache_outbox')).length === 0,
    );
  } finally {
    await node.stop();
  }
});
