import { pauseAfterBatch } from './waits.js';

afterEach(() => jest.restoreAllMocks());

it.each([
  { when: 'calls wait behind a slow batch', tookMs: 5, waiting: 1, pauses: true },
  { when: 'no call waits', tookMs: 5, waiting: 0, pauses: false },
  { when: 'the next batch is full', tookMs: 5, waiting: 100, pauses: false },
  { when: 'a batch takes less than the pause', tookMs: 1, waiting: 1, pauses: false },
])('pauses: $pauses, when $when', async ({ tookMs, waiting, pauses }) => {
  const timers = jest.spyOn(globalThis, 'setTimeout');
  await new Promise<void>(pauseAfterBatch(tookMs, waiting, 100));
  expect(timers).toHaveBeenCalledTimes(pauses ? 1 : 0);
});
