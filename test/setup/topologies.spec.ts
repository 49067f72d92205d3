import { startRedisCluster, startRedisSentinel, stopAll, until } from '../support/index.js';

it.concurrent.each([
  ['Sentinel', startRedisSentinel],
  ['Cluster', startRedisCluster],
])('a throw-away %s replaces a killed master', async (_name, start) => {
  const redis = await start();
  try {
    const old = await redis.master('key');
    await old.call('SET', 'key', 'kept');
    await old.call('WAIT', redis.nodes.length === 3 ? 2 : 1, 0);
    await old.kill();
    // Nodes learn of the new master one by one, so any single question may still name the old.
    const settling = { timeout: 25_000 };
    expect(await until(() => redis.call('GET', 'key'), settling)).toBe('kept');
    expect(await until(() => redis.call('KEYS', '*'), settling)).toEqual(['key']);
  } finally {
    await stopAll(redis);
  }
});
