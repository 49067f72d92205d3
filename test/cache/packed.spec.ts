import { defineCache } from '../../src/index.js';
import { stopAll, until, useServers } from '../support/index.js';
import { ARTICLES_TABLE, giving, newId, range, startLinkedNodes } from './probe.js';

const tags = (_value, key) => [`tag:${key}`];
const caches = {
  packed: defineCache({ name: 'packed', localSize: 2, packedSize: 1_000, tags }),
  brief: defineCache({ name: 'brief', localSize: 1, packedSize: 1_000, ttl: '200ms' }),
};
const servers = useServers({ topology: 'single', sharedMysql: true });
let a, b;

beforeAll(async () => {
  await servers.mysql.query(ARTICLES_TABLE);
  [a, b] = await startLinkedNodes(2, servers, caches);
});
afterAll(() => stopAll(a, b));

const EVICTIONS: [string, (id) => Promise<unknown>][] = [
  ['its key', (id) => a.packed.write(id)],
  ['its tag', (id) => a.caches.evictTags(`tag:${id}`)],
  ['the whole cache', () => a.packed.evictAll()],
];

/** After the second delete, which would otherwise hide a missing first one, or evict a later entry. */
afterEach(() => a.settle());

describe('packedSize', () => {
  const valueOf = (id) => ({ id, at: new Date(id), text: '防波堤 é', bytes: [2 ** 40, -1.5] });
  const peek = (id) => b.caches.peek(caches.packed, id);

  it('answers from memory beyond localSize, with the same frozen values', async () => {
    const ids = range(0, 20).map(newId);
    // Half come to `b` from its loader, and half from Redis.
    for (const id of ids) {
      if (id % 2) await a.packed.read(id, giving(valueOf(id)));
      await b.packed.read(id, giving(valueOf(id)));
    }
    const first = ids.map(peek);
    expect(first).toStrictEqual(ids.map(valueOf));
    for (const { at } of first) expect(() => at.setTime(0)).toThrow('Change a copy');
    // Only a value that is still held as an object is the same one again.
    expect(ids.filter((id, index) => peek(id) === first[index]).length).toBeLessThanOrEqual(2);
  });

  it.each(EVICTIONS)('loses both forms in an eviction of %s', async (_, evict) => {
    const id = newId();
    await b.packed.read(id, giving('old'));
    expect(peek(id)).toBe('old');
    await evict(id);
    expect(peek(id)).toBeUndefined();
    await a.settle();
    await b.packed.read(id, giving('new'));
    expect(peek(id)).toBe('new');
  });

  it('serves an expired entry while MySQL is down', async () => {
    const ids = range(0, 3).map(newId);
    await servers.mysql.query('INSERT INTO articles VALUES ?', [ids.map((id) => [id, 'kept'])]);
    await b.brief.titles(ids);
    await until(async () => (await servers.redis.call('KEYS', '*{brief:0}:[0-9]*')).length === 0);
    b.mysqlLink.cut();
    const titles = await b.brief.titles(ids).finally(() => b.mysqlLink.heal());
    expect([...titles.values()]).toEqual(['kept', 'kept', 'kept']);
  });
});
