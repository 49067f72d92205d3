import { pauseAfterBatch } from './waits.js';

afterEach(() => jest.restoreAllMocks());

it.each([
  { when: 'calls wait behind a slow batch', tookMs: 5, isNextFull: false, pauses: true },
  { when: 'the next batch is full', tookMs: 5, isNextFull: true, pauses: false },
  { when: 'a batch takes less than the pause', tookMs: 1, isNextFull: false, pauses: false },
])('pauses: $pauses, when $when', async ({ tookMs, isNextFull, pauses }) => {
  const timers = jest.spyOn(globalThis, 'setTimeout');
  await new Promise<void>(pauseAfterBatch(tookMs, isNextFull));
  expect(timers).toHaveBeenCalledTimes(pauses ? 1 : 0);
});
