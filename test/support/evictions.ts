import { until } from '../../scripts/harness/index.js';
import type { Instance, Mysql } from './fleet.js';

/** Waits out the second deletes and the binlog's, so that whatever is read next stays cached. */
export async function untilEvictionsAreOver({ a, mysql }: { a: Instance; mysql: Mysql }) {
  const [{ id }] = await mysql.query('SELECT COALESCE(MAX(id), 0) + 1 AS id FROM users');
  const nickname = async () => (await a.api.get(`/v1/users/${id}`)).body.nickname;
  await mysql.query(`INSERT INTO users (id, email, nickname) VALUES (?, ?, 'Marker')`, [
    id,
    `marker-${id}@example.com`,
  ]);
  await until(nickname);
  // Only the binlog can evict that profile, and by then it has passed every earlier change.
  await mysql.query(`UPDATE users SET nickname = 'Passed' WHERE id = ?`, [id]);
  await until(async () => (await nickname()) === 'Passed');
  await until(
    async () => (await mysql.query('SELECT 1 FROM breakwater_cache_outbox')).length === 0,
  );
  // An eviction returns once every instance has applied it, and so all those before it.
  const last = await a.api.admin.post('/v1/admin/caches/product/evictions', { body: { key: 'x' } });
  expect(last.status).toBe(204);
}
