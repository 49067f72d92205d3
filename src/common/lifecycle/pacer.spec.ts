import { performance } from 'node:perf_hooks';
import { MessageChannel } from 'node:worker_threads';
import { BATCH_INTERVAL_MS, Pacer } from './pacer.js';

const nextTurn = () => new Promise(setImmediate);
const never = () => false;

let now, pacer, channel, send;
beforeEach(async () => {
  now = 0;
  jest.spyOn(performance, 'now').mockImplementation(() => now);
  [pacer, channel, send] = [new Pacer(), new MessageChannel(), jest.fn()];
  channel.port2.on('message', () => {});
  await nextTurn();
});
afterEach(() => {
  channel.port1.close();
  jest.restoreAllMocks();
});

/** Turns of the event loop, in each of which I/O arrives. */
async function busyTurns(count: number) {
  for (let turn = 0; turn < count; turn++) {
    channel.port1.postMessage(turn);
    await nextTurn();
  }
}

/** Sends one batch, and schedules the next, which is then held through some busy turns. */
async function holdSecondBatch(isFull = never) {
  await new Promise<void>((sent) => pacer.schedule(sent, never));
  pacer.schedule(send, isFull);
  await busyTurns(10);
  expect(send).not.toHaveBeenCalled();
}

it('sends a lone batch as the turn ends, however busy the process is', async () => {
  pacer.schedule(send, never);
  await busyTurns(1);
  expect(send).toHaveBeenCalledTimes(1);
});

it('holds the next batch only while other I/O arrives', async () => {
  await holdSecondBatch();
  // The clock stands still, so the interval never passes.
  await new Promise<void>((sent) => send.mockImplementation(sent));
  expect(send).toHaveBeenCalledTimes(1);
});

it('holds it no longer than the interval', async () => {
  await holdSecondBatch();
  now = BATCH_INTERVAL_MS;
  await busyTurns(1);
  expect(send).toHaveBeenCalledTimes(1);
});

it('holds it only until it is full', async () => {
  const isFull = jest.fn(never);
  await holdSecondBatch(isFull);
  isFull.mockReturnValue(true);
  await busyTurns(1);
  expect(send).toHaveBeenCalledTimes(1);
});

it('holds it no longer because full batches overtake it', async () => {
  await holdSecondBatch();
  now = BATCH_INTERVAL_MS - 1;
  pacer.schedule(jest.fn(), () => true);
  await busyTurns(1);
  now = BATCH_INTERVAL_MS;
  await busyTurns(1);
  expect(send).toHaveBeenCalledTimes(1);
});
