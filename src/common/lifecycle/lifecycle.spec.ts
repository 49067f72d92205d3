import { Logger } from '@nestjs/common';
import { latch } from '../../../test/support/index.js';
import { Shutdown, toMilliseconds, withTimeout } from './index.js';
import { PeriodicTask } from './periodic-task.js';

const warn = jest.spyOn(Logger.prototype, 'warn').mockImplementation();
const log = jest.spyOn(Logger.prototype, 'log').mockImplementation();
beforeEach(() => jest.clearAllMocks());

describe('a periodic task', () => {
  it('skips ticks while it runs, but follows up on a run that was asked for', async () => {
    const done = latch();
    const work = jest.fn(() => done.opened);
    const task = new PeriodicTask('test', work);
    task.tick();
    task.tick();
    const asked = [task.runNow(), task.runNow()];
    expect(work).toHaveBeenCalledTimes(1);
    done.open();
    await Promise.all(asked);
    expect(work).toHaveBeenCalledTimes(2);
  });

  it('logs the start and the end of its failures, not each one', async () => {
    let failures = 3;
    const task = new PeriodicTask(
      'test',
      async () => failures-- > 0 && Promise.reject(new Error('no')),
    );
    for (let run = 0; run < 5; run++) await task.runNow();
    expect([warn.mock.calls.length, log.mock.calls.length]).toEqual([1, 1]);
  });
});

it('shuts down phase by phase, past a step that fails', async () => {
  const shutdown = new Shutdown();
  const done: string[] = [];
  for (const phase of ['close', 'leave', 'finish', 'flush'] as const) {
    shutdown.on(phase, () => new Promise(setImmediate).then(() => done.push(phase)));
    shutdown.on(phase, () => Promise.reject(new Error('a server is down')));
  }
  await shutdown.onApplicationShutdown();
  expect(done).toEqual(['flush', 'finish', 'leave', 'close']);
});

describe('a timeout', () => {
  const late = () => new Error('late');

  it('rejects work that never settles', () =>
    expect(withTimeout(latch().opened, 2, late)).rejects.toThrow('late'));

  it('does not blame the work for a stall of this process', async () => {
    const reply = latch();
    const result = withTimeout(reply.opened, 20, late);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
    setTimeout(() => reply.open('in time'), 1);
    expect(await result).toBe('in time');
  });
});

it.each([
  ['30d', 2_592_000_000],
  ['1.5s', 1500],
  [0.2, 1],
])('reads the duration %p', (duration, expected) => {
  expect(toMilliseconds(duration as any, 'ttl')).toBe(expected);
});

it.each([NaN, -1, Infinity, '', 'soon', undefined])(
  'refuses the duration %p by its name',
  (duration) => {
    expect(() => toMilliseconds(duration as any, 'ttl')).toThrow(/^ttl must be/);
  },
);
