import { latch } from '../../../../test/support/index.js';
import { Batchers } from '../../../common/batching/index.js';
import { Mutex } from '../../../common/lifecycle/index.js';
import { Metrics } from '../../../common/observability/index.js';
import { Callers, Fallbacks, Loads, SharedWork } from '../../../common/resilience/index.js';
import { GroupCommit } from './group-commit.js';

beforeEach(() => jest.useFakeTimers({ doNotFake: ['setImmediate'] }));
afterEach(() => jest.useRealTimers());

/** Lets turns of the event loop pass, a millisecond each. */
async function someTurns(count = 15) {
  for (let turn = 0; turn < count; turn++) {
    await new Promise(setImmediate);
    jest.advanceTimersByTime(1);
  }
}

/** Two group commits on the same connections. A batch of orders runs until `committed` opens. */
function setUp() {
  const batches: string[][] = [];
  const committed = latch();
  const batchers = new Batchers(
    { isOpen: false, detached: (work) => work() } as any,
    new Callers(),
    new Fallbacks(),
    new Loads(),
    new Metrics(),
    new SharedWork({} as any),
  );
  const connections: any = { sharedQueues: new Mutex() };
  const create = (name: string, ended?: Promise<unknown>) => {
    const run = async (entries) => {
      batches.push(entries.map(({ item }) => item));
      await ended;
      for (const { item, resolve } of entries) resolve(item);
    };
    const work: any = { locksOf: () => ['stock:1'] };
    return new GroupCommit(name, work, { run } as any, {} as any, batchers, connections);
  };
  const [orders, payments] = [create('orders', committed.opened), create('payments')];
  return { orders, payments, batches, committed };
}

it('alternates orders and payments, and gathers those that arrive meanwhile', async () => {
  const { orders, payments, batches, committed } = setUp();
  for (const item of ['order 1', 'payment 1', 'order 2', 'payment 2']) {
    void (item.startsWith('order') ? orders : payments).submit(item);
    await someTurns();
  }
  expect(batches).toEqual([['order 1']]);
  committed.open();
  await someTurns(50);
  expect(batches).toEqual([['order 1'], ['payment 1', 'payment 2'], ['order 2']]);
});

it('keeps payments going while every batch of orders hangs', async () => {
  const { orders, payments, batches } = setUp();
  for (const n of [1, 2, 3, 4]) {
    void orders.submit(`order ${n}`);
    await someTurns();
    void payments.submit(`payment ${n}`);
    await someTurns(120);
    expect(batches.at(-1)).toEqual([`payment ${n}`]);
  }
});
