import fc from 'fast-check';
import type { Failure } from './failure.js';
import { triage } from './triage.js';

type Rule = (
  items: readonly number[],
  call: number,
  committed: readonly number[],
) => Failure['kind'] | false;

const range = (count: number) => Array.from({ length: count }, (_, index) => index);
const sorted = (items: Iterable<number>) => [...items].sort((a, b) => a - b);

/** Triages `items` with a drain method that fails as `rule` says. */
async function run(items: number[], rule: Rule, options = {}) {
  const committed: number[] = [];
  const log: string[] = [];
  let calls = 0;
  const attempt = (some: readonly number[]) => {
    const kind = rule(some, calls++, committed);
    return kind ? { kind, error: new Error(kind) } : undefined;
  };
  const attempts = {
    async store(some: readonly number[], how?: { shortTimeout: boolean }) {
      const failure = attempt(some);
      log.push(how?.shortTimeout ? 'shortTimeout' : (failure?.kind ?? 'stored'));
      if (!failure) committed.push(...some);
      return failure;
    },
    dryRun: async (item: number) => attempt([item]),
    pause: async () => void log.push('pause'),
  };
  const { stored, bad, fault } = await triage(items, attempts, {
    candidates: () => items,
    ...options,
  });
  expect(sorted(stored)).toEqual(sorted(committed));
  return { stored: sorted(stored), bad: sorted(bad.keys()), fault: fault?.kind, calls, log };
}

const kinds = fc.constantFrom(false, false, 'other', 'timeout', 'refusal' as const);
/** How each item fails, if it does. At least one item is good. */
const faults = fc.array(kinds, { maxLength: 60, size: 'max' }).filter((all) => all.includes(false));
const ruleOf = (all) => (some) => some.map((item) => all[item]).find(Boolean) ?? false;

it('stores each good item once, and finds every bad one wherever it stands', async () => {
  const property = fc.asyncProperty(faults, async (all) => {
    const items = range(all.length);
    expect(await run(items, ruleOf(all))).toMatchObject({
      stored: items.filter((item) => !all[item]),
      bad: items.filter((item) => all[item]),
      fault: undefined,
    });
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

it('blames no good item for a fault that fails every call for a while, whenever it comes', async () => {
  const property = fc.asyncProperty(faults, fc.nat(60), fc.nat(60), async (all, from, length) => {
    const isBroken = (call) => call >= from && call <= from + length;
    const rule: Rule = (some, call) => (isBroken(call) ? 'other' : ruleOf(all)(some));
    const { stored, bad, fault } = await run(range(all.length), rule);
    expect(bad.filter((item) => !all[item])).toEqual([]);
    if (!fault) expect(stored.length + bad.length).toBe(all.length);
  });
  await fc.assert(property, { seed: 1, numRuns: 2_000 });
});

/** Fails an item unless its parent is already committed, or comes earlier in the same call. */
const lacksParent = (parents: (number | undefined)[], some, committed) =>
  some.some((item, at) => {
    const parent = parents[item];
    return parent !== undefined && ![...committed, ...some.slice(0, at)].includes(parent);
  });

it('stores what storing the items one by one would, when they need earlier ones', async () => {
  const links = fc.array(fc.option(fc.nat()), { minLength: 60, maxLength: 60 });
  const orphanKinds = fc.constantFrom('refusal', 'other' as const);
  const property = fc.asyncProperty(faults, links, orphanKinds, async (some, picks, kind) => {
    const all = [false, ...some];
    const items = range(all.length);
    const parents = [
      undefined,
      ...picks.map((pick, at) => (pick === null ? undefined : pick % (at + 1))),
    ];
    const isGood = (item?: number) => item === undefined || (!all[item] && isGood(parents[item]));
    const rule: Rule = (batch, _, committed) =>
      ruleOf(all)(batch) || (lacksParent(parents, batch, committed) && kind);
    expect(await run(items, rule, { candidates: () => items.toReversed() })).toMatchObject({
      stored: items.filter(isGood),
      bad: items.filter((item) => !isGood(item)),
      fault: undefined,
    });
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

it('stores an item whose parent failed only until the pause', async () => {
  const rule: Rule = (some, call, committed) =>
    (some.includes(0) && call < 4 && 'other') ||
    (lacksParent([undefined, 0], some, committed) && 'refusal');
  expect(await run([0, 1, 2], rule, { candidates: () => [2] })).toMatchObject({ bad: [] });
});

it.each(['refusal', 'other'] as const)(
  'blames no item for a missing parent (%s), whenever a fault for all begins',
  async (kind) => {
    for (let from = 0; from < 20; from++) {
      const rule: Rule = (some, call, committed) =>
        call >= from
          ? 'other'
          : (some.includes(2) && 'refusal') ||
            (lacksParent([undefined, 0], some, committed) && kind);
      expect((await run([0, 1, 2], rule)).bad).not.toContain(1);
    }
  },
);

it('gives up after a few calls when every item fails, from the start or from halfway', async () => {
  const options = { candidates: () => [1, 2, 3] };
  expect(await run(range(5_000), () => 'other', options)).toMatchObject({ bad: [], calls: 4 });
  const { bad, calls } = await run(range(5_000), (_, call) => call !== 1 && 'other', options);
  expect(bad).toEqual([]);
  expect(calls).toBeLessThan(50);
});

it('stores an item that failed alone only until the pause', async () => {
  let failures = 0;
  const rule: Rule = (some) => some.includes(1) && ++failures <= 2 && 'other';
  expect(await run([0, 1], rule)).toMatchObject({
    stored: [0, 1],
    log: ['other', 'other', 'pause', 'stored', 'stored'],
  });
});

it('blames no item for a fault that comes back after the control has passed', async () => {
  const rule: Rule = (_, call) => call !== 1 && call !== 3 && 'other';
  expect(await run([0, 1], rule)).toMatchObject({ bad: [], fault: 'other' });
});

it('stops at an outage, unless it is told to distrust one', async () => {
  const rule: Rule = (some) => some.includes(1) && 'outage';
  expect(await run([0, 1], rule)).toMatchObject({ bad: [], fault: 'outage', calls: 1 });
  expect(await run([0, 1], rule, { distrustOutages: true })).toMatchObject({ bad: [1] });
});

it('waits the full time for a hang three times, however large the batch', async () => {
  const { bad, log } = await run(range(5_000), (some) => some.includes(777) && 'timeout');
  expect(bad).toEqual([777]);
  expect(log.filter((line) => line === 'timeout')).toHaveLength(3);
});
