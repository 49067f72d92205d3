import { until } from '../../scripts/harness/index.js';
import type { Instance, Mysql } from './fleet.js';

/** Waits out the second deletes and the binlog's, so that whatever is read next stays cached. */
export async function untilEvictionsAreOver({ a, mysql }: { a: Instance; mysql: Mysql }) {
  // Only the binlog can undo this 404, and by then it has passed every earlier change.
  const [{ id }] = await mysql.query('SELECT COALESCE(MAX(id), 0) + 1 AS id FROM users');
  const isFound = async () => (await a.api.get(`/v1/users/${id}`)).status === 200;
  await isFound();
  await mysql.query(`INSERT INTO users (id, email, nickname) VALUES (?, ?, 'Marker')`, [
    id,
    `marker-${id}@example.com`,
  ]);
  await until(isFound);
  await until(
    async () => (await mysql.query('SELECT 1 FROM breakwater_cache_outbox')).length === 0,
  );
  // An eviction returns once every instance has applied it, and so all those before it.
  const last = await a.api.admin.post('/v1/admin/caches/product/evictions', { body: { key: 'x' } });
  expect(last.status).toBe(204);
}
