import { parseRedisUrl } from './redis-url.js';

const node = (host, port) => ({ host, port });

it.each([
  ['redis://cache', { topology: 'single', nodes: [node('cache', 6379)], tls: false, db: 0 }],
  [' redis://[::1]:7000/2 ', { nodes: [node('::1', 7000)], db: 2 }],
  ['rediss://ada:p%40ss@cache', { tls: true, username: 'ada', password: 'p@ss' }],
  ['redis://:p@s/s?w#d@cache', { username: undefined, password: 'p@s/s?w#d' }],
  [
    'rediss+cluster://:pw@a:1, b:2',
    { topology: 'cluster', tls: true, nodes: [node('a', 1), node('b', 2)] },
  ],
  [
    'rediss+sentinel://:pw@a,b:2/main/3?sentinelPassword=s%26',
    {
      nodes: [node('a', 26379), node('b', 2)],
      db: 3,
      password: 'pw',
      sentinel: { name: 'main', password: 's&' },
    },
  ],
])('reads %s', (url, expected) => {
  expect(parseRedisUrl(url)).toMatchObject(expected);
});

it.each([
  ['cache:6379', 'looks like redis://'],
  ['redis://:secret%@cache', 'write % as %25'],
  ['redis://:secret@a,b', 'several hosts'],
  ['redis://:secret@a:99999', 'name:port'],
  ['redis://secret@a', 'colon'],
  ['redis+sentinel://:secret@a', "master's name"],
  ['redis+cluster://:secret@a/1', 'only be 0'],
  ['redis://a?password=secret', 'option'],
])('refuses %s, naming the cause but not the password', (url, cause) => {
  expect(() => parseRedisUrl(url)).toThrow(cause);
  expect(() => parseRedisUrl(url)).not.toThrow('secret');
});
