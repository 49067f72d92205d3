import { EventEmitter } from 'node:events';
import { RedisConnections } from '../../src/common/redis/index.js';
import { defineRateLimit, RateLimits } from '../../src/index.js';
import { startApp } from '../support/app.js';
import { until, useServers } from '../support/index.js';

const servers = useServers({ topology: 'single', sharedMysql: true });

let apps;
beforeAll(async () => {
  apps = [await startApp(servers), await startApp(servers)];
});
afterEach(() => jest.restoreAllMocks());
afterAll(() => Promise.all(apps.map((app) => app.close())));

const hourly = (name: string, limit: number) => defineRateLimit({ name, limit, per: '1h' });

/** One request. `end` finishes its response with a status. */
async function request(app, rule, caller: string) {
  const headers = {};
  const response = {
    raw: Object.assign(new EventEmitter(), { statusCode: 200 }),
    getHeader: (name) => headers[name],
    header: (name, value) => (headers[name] = value),
  };
  const isAllowed = await app
    .get(RateLimits)
    .enforce(rule, caller, response)
    .then(
      () => true,
      (error) => {
        expect(error.getStatus()).toBe(429);
        return false;
      },
    );
  return {
    isAllowed,
    remaining: Number(/r=(\d+)/.exec(headers['ratelimit'])![1]),
    end: (statusCode) => Object.assign(response.raw, { statusCode }).emit('prefinish'),
  };
}

it('counts the requests of one turn with one script, each for its own caller', async () => {
  const rule = hourly('one-turn', 2);
  await request(apps[0], rule, 'bo');
  const scripts = jest.spyOn(apps[0].get(RedisConnections).cache, 'script');
  const callers = ['ada', 'bo', 'ada', 'bo', 'cy', 'ada'];
  const answers = await Promise.all(callers.map((caller) => request(apps[0], rule, caller)));
  expect(answers.map(({ isAllowed, remaining }) => isAllowed && remaining)).toEqual([
    1,
    0,
    0,
    false,
    1,
    false,
  ]);
  const isCount = ([, keys]: any) => keys.length > 1 && keys[1].includes('one-turn');
  expect(scripts.mock.calls.filter(isCount)).toHaveLength(1);
});

it('allows exactly the limit in a burst of many scripts on two instances', async () => {
  const rule = hourly('burst', 1_100);
  const burst = Array.from({ length: 2_400 }, (_, index) => request(apps[index % 2], rule, 'ada'));
  const allowed = (await Promise.all(burst)).filter(({ isAllowed }) => isAllowed);
  expect(allowed.map(({ remaining }) => remaining).sort((a, b) => a - b)).toEqual([
    ...Array(1_100).keys(),
  ]);
});

it('gives back the requests that end in a 503, however many were refused meanwhile', async () => {
  const rule = hourly('refunds', 2);
  const ask = () => request(apps[0], rule, 'ada');
  const answers = await Promise.all(Array.from({ length: 10 }, ask));
  for (const { isAllowed, end } of answers) end(isAllowed ? 503 : 429);
  const first = await until(async () => ask().then((answer) => answer.isAllowed && answer));
  expect([first.remaining, (await ask()).isAllowed, (await ask()).isAllowed]).toEqual([
    1,
    true,
    false,
  ]);
});
