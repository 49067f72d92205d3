import { readdirSync } from 'node:fs';
import { addDays, Calendar, definePresence, Settings, UnavailableError } from '../../src/index.js';
import { useServers } from '../support/index.js';
import { type Counting, startCounting, times } from './counting-app.js';

const servers = useServers({ sharedMysql: true, topology: 'single' });
let a: Counting;

beforeAll(async () => (a = await startCounting(servers)));

/** Moves what Redis holds of the last minutes further into the past. */
async function age(name, minutes) {
  for (const key of (await servers.redis.call('KEYS', `*{presence:${name}}*:minute:*`)).sort()) {
    const aged = key.replace(/(?<=:minute:)\d+/, (minute) => minute - minutes);
    await servers.redis.call('RENAME', key, aged);
  }
}

it('costs an app that defines no counter no file, key or table', async () => {
  await a.settle();
  expect(readdirSync(a.app.get(Settings).dataDir).filter((name) => /counter/.test(name))).toEqual(
    [],
  );
  expect(await servers.redis.call('KEYS', '*counters*')).toEqual([]);
  expect(await servers.mysql.query(`SHOW TABLES LIKE 'breakwater%'`)).toEqual([]);
});

it('counts and lists each id once, however large, in little memory', async () => {
  const users = definePresence({ name: 'users' });
  expect(await a.presences.online(users)).toEqual({ count: 0, ids: [] });
  const ids = [0, 7, 8, 8_191, 8_192, 2 ** 32, Number.MAX_SAFE_INTEGER];
  for (const id of [...ids, ...ids]) await a.presences.mark(users, id);

  const online = await a.presences.online(users);
  expect([online.count, online.ids.sort((x, y) => x - y)]).toEqual([7, ids]);
  expect((await a.presences.online(users, { limit: 2 })).ids).toHaveLength(2);
  expect(await a.presences.countOn(users)).toBe(7);
  expect(await a.presences.countOn(users, addDays(a.app.get(Calendar).today(), -1))).toBe(0);
  for (const key of await servers.redis.call('KEYS', '*{presence:users}:v1:*')) {
    expect(await servers.redis.call('MEMORY', 'USAGE', key)).toBeLessThan(4_096);
    expect(await servers.redis.call('TTL', key)).toBeGreaterThan(0);
  }
});

it('keeps an id online for as long as it is seen', async () => {
  const visitors = definePresence({ name: 'visitors', onlineFor: '5m' });
  await times(3, (id) => a.presences.mark(visitors, id));
  await age('visitors', 3);
  await a.presences.mark(visitors, 2);
  expect(await a.presences.online(visitors)).toEqual({ count: 3, ids: [2, 0, 1] });
  await age('visitors', 3);
  expect(await a.presences.online(visitors)).toEqual({ count: 1, ids: [2] });
  expect(await a.presences.countOn(visitors)).toBe(3);
});

it('refuses what makes no sense', async () => {
  const users = definePresence({ name: 'users' });
  await expect(a.presences.mark(users, -1)).rejects.toThrow(RangeError);
  await expect(a.presences.online(users, { limit: 1_001 })).rejects.toThrow(RangeError);
  for (const day of ['2030-02-30', '2030-1-1', 'since']) {
    await expect(a.presences.countOn(users, day)).rejects.toThrow('YYYY-MM-DD');
  }
  expect(() => definePresence({ name: 'users', onlineFor: '90s' })).toThrow('whole minutes');
});

it('does not know a period that began before a wipe, even after a restart', async () => {
  const users = definePresence({ name: 'wiped' });
  await a.presences.mark(users, 1);
  await a.app.close();
  await servers.redis.call('FLUSHALL');
  const { app, presences } = await startCounting(servers);
  await presences.mark(users, 2);
  await expect(presences.countOn(users)).rejects.toThrow(UnavailableError);
  await expect(presences.online(users)).rejects.toThrow(UnavailableError);

  await servers.redis.call('HINCRBY', 'breakwater:{presence:wiped}:v1', 'since', -2 * 86_400_000);
  expect(await presences.countOn(users)).toBe(1);
  expect(await presences.online(users)).toEqual({ count: 1, ids: [2] });
  await app.close();
});
