import fc from 'fast-check';
import { latch, until } from '../../../test/support/index.js';
import { Metrics } from '../observability/index.js';
import { Callers, Fallbacks, Loads, SharedWork } from '../resilience/index.js';
import { Batcher } from './batcher.js';

const double = (ids: number[]) => new Map(ids.filter((id) => id > 0).map((id) => [id, id * 2]));
const nextTurn = () => new Promise(setImmediate);

function setUp(options = {}, handler = async (ids: number[]) => double(ids)) {
  const batches: number[][] = [];
  const callers = new Callers();
  const fallbacks = new Fallbacks();
  const transactions = {
    isOpen: false,
    within: (work) => work(),
    detached: (work) => callers.leave(work),
  };
  const sharedWork = new SharedWork({} as any);
  const record = (ids) => (batches.push([...ids]), handler(ids));
  const services = {
    transactions,
    callers,
    fallbacks,
    loads: new Loads(),
    metrics: new Metrics(),
    sharedWork,
  };
  return { batcher: new Batcher('test', record, options, services), batches, callers, fallbacks };
}

it('gives each caller its own entries, in its own order, and sends each item once', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(fc.integer({ min: -5, max: 40 }))),
      fc.integer({ min: 1, max: 9 }),
      async (calls, maxSize) => {
        const { batcher, batches } = setUp({ maxSize });
        const results = await Promise.all(calls.map((ids) => batcher.submit(ids)));
        expect(results.map((result) => [...result])).toEqual(calls.map((ids) => [...double(ids)]));
        expect(batches.flat()).toEqual([...new Set(calls.flat())]);
        expect(batches).toHaveLength(Math.ceil(new Set(calls.flat()).size / maxSize));
      },
    ),
    { seed: 1 },
  ));

it('lets no call join a batch already sent, and gathers those that arrive meanwhile', async () => {
  const done = latch();
  const { batcher, batches } = setUp({ concurrency: 1 }, (ids) =>
    done.opened.then(() => double(ids)),
  );
  const calls = [batcher.submit([1])];
  for (const id of [1, 2]) {
    await nextTurn();
    calls.push(batcher.submit([id]));
  }
  await nextTurn();
  expect(batches).toEqual([[1]]);
  done.open();
  await Promise.all(calls);
  expect(batches).toEqual([[1], [1, 2]]);
});

it('runs a call from one of its own batches alone, and not behind that batch', async () => {
  const { batcher, batches } = setUp({ concurrency: 1 }, async (ids) => {
    if (ids[0]! > 1) await batcher.submit([ids[0]! - 1]);
    return double(ids);
  });
  expect(await batcher.submit([3])).toEqual(new Map([[3, 6]]));
  expect(batches).toEqual([[3], [2], [1]]);
});

it('turns a call away after maxWait, although the batch ahead of it never ends', async () => {
  const { batcher, batches } = setUp(
    { concurrency: 1, maxWait: '200ms' },
    () => new Promise(() => {}),
  );
  await until(() => (batcher.submit([1]).catch(() => {}), batches.length > 0));
  await expect(batcher.submit([2])).rejects.toMatchObject({ code: 'overloaded' });
  expect(batches).toEqual([[1]]);
});

it('reads what arrived while it answered one batch before it sends the next', async () => {
  const done = latch();
  const { batcher, batches } = setUp({ concurrency: 1 }, (ids) =>
    done.opened.then(() => double(ids)),
  );
  const first = batcher.submit([1]);
  await nextTurn();
  const second = batcher.submit([2]);
  done.open();
  await first;
  // As the turn after this one ends.
  await nextTurn()
    .then(nextTurn)
    .then(nextTurn)
    .then(() => batcher.submit([3]));
  await second;
  expect(batches).toEqual([[1], [2, 3]]);
});

it('sends no item that names a caller who has gone', async () => {
  const { batcher, batches } = setUp({ caller: (id) => ({ gone: id === 2 }) });
  const results = await Promise.allSettled([1, 2].map((id) => batcher.submit([id])));
  expect(results[1]).toMatchObject({ reason: { code: 'deadline_exceeded' } });
  expect(batches).toEqual([[1]]);
});

it('rejects a call with an item that has no partition, and sends none of it', async () => {
  const { batcher, batches } = setUp({ partition: (id) => id.toFixed() });
  await expect(batcher.submit([1, null as never])).rejects.toThrow(TypeError);
  await batcher.submit([2]);
  expect(batches).toEqual([[2]]);
});

it('keeps partitions apart, so that a stuck one holds up no other', async () => {
  const options = { concurrency: 1, partition: (id) => id % 2 };
  const { batcher } = setUp(options, (ids) =>
    ids[0] === 1 ? latch().opened : Promise.resolve(double(ids)),
  );
  void batcher.submit([1, 3]);
  expect(await batcher.submit([2, 4])).toEqual(double([2, 4]));
});

describe('a part that fails', () => {
  const failOnThree = async (ids) =>
    ids.includes(3) ? Promise.reject(new Error('three')) : double(ids);

  it('fails only its own callers, after its retries', async () => {
    const { batcher, batches } = setUp({ maxSize: 2, retries: 2 }, failOnThree);
    const results = await Promise.allSettled([[1], [2, 3], [4]].map((ids) => batcher.submit(ids)));
    expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'rejected']);
    expect(batches).toEqual([
      [1, 2],
      [3, 4],
      [3, 4],
      [3, 4],
    ]);
  });

  it('takes the fallback, which only its own callers are told of', async () => {
    const { batcher, fallbacks } = setUp({ maxSize: 2, fallback: () => 0 }, failOnThree);
    const watched = (ids) => fallbacks.watch(() => batcher.submit(ids));
    expect(await Promise.all([watched([1]), watched([2, 3])])).toEqual([
      { value: double([1]), fellBack: false },
      {
        value: new Map([
          [2, 4],
          [3, 0],
        ]),
        fellBack: true,
      },
    ]);
  });
});

it('does not start the work of a caller who has gone', async () => {
  const { batcher, batches, callers } = setUp();
  const caller = { gone: false };
  const calls = [callers.run(caller, () => batcher.submit([1])), batcher.submit([2])];
  caller.gone = true;
  await expect(calls[0]).rejects.toMatchObject({ code: 'deadline_exceeded' });
  await calls[1];
  expect(batches).toEqual([[2]]);
});

it('refuses at once when too many items wait, and takes calls again afterwards', async () => {
  const { batcher } = setUp({ maxWaiting: 2 });
  const accepted = batcher.submit([1, 2]);
  await expect(batcher.submit([3])).rejects.toMatchObject({ code: 'overloaded' });
  await accepted;
  expect(await batcher.submit([3])).toEqual(double([3]));
});

it('says what to change when the method returns no Map', async () => {
  const { batcher } = setUp({}, async (ids) => ids as any);
  await expect(batcher.submit([1])).rejects.toThrow('must return a Map');
});

it('refuses at once behind a queue that would outlast maxWait, but not after one slow batch', async () => {
  let now = 0;
  const clock = jest.spyOn(performance, 'now').mockImplementation(() => now);
  const gates = Array.from({ length: 8 }, latch);
  const { batcher, batches } = setUp({ maxSize: 1, concurrency: 1, maxWait: '3s' }, (ids) =>
    gates[ids[0]].opened.then(() => double(ids)),
  );
  const finishInOneSecond = async (id) => {
    await until(() => batches.length === id);
    now += 1_000;
    gates[id].open();
    await until(() => batches.length === id + 1);
  };
  try {
    const first = batcher.submit([1, 2, 3, 4, 5, 6]);
    await finishInOneSecond(1);
    const second = batcher.submit([7]);
    await finishInOneSecond(2);
    await expect(batcher.submit([0])).rejects.toMatchObject({ code: 'overloaded' });

    for (const gate of gates) gate.open();
    await first;
    expect(await second).toEqual(double([7]));
  } finally {
    clock.mockRestore();
  }
});
