import { planJournal } from './journal-plan.js';

const hashesOf = (count: number) =>
  Array.from({ length: count }, (_, index) => String(index).padStart(10, '0')).join('');

const planOne = (visitors: number, snapshotBytes: number, journalBytes: number) =>
  planJournal([['key', hashesOf(visitors)]], new Map([['key', { snapshotBytes, journalBytes }]]));

it('starts a key with a snapshot', () => {
  expect(planJournal([['key', hashesOf(1)]], new Map())).toEqual({
    appends: [],
    snapshots: ['key'],
    outgrown: [],
  });
});

it('appends every hash, in rows that fit the column and follow those that are stored', () => {
  const { appends, snapshots } = planOne(60, 12_304, 1_000);
  expect(snapshots).toEqual([]);
  expect(appends.map(([, endsAt, { length }]) => [endsAt, length])).toEqual([
    [1_280, 250],
    [1_560, 250],
    [1_690, 100],
  ]);
  expect(appends.map(([, , hashes]) => hashes).join('')).toBe(hashesOf(60));
});

it('never lets a journal grow past twice its snapshot', () => {
  expect(planOne(1, 100, 160).appends).toHaveLength(1);
  expect(planOne(1, 100, 161)).toEqual({ appends: [], snapshots: ['key'], outgrown: ['key'] });
  expect(planOne(3_000, 12_304, 0)).toEqual({ appends: [], snapshots: ['key'], outgrown: [] });
});
