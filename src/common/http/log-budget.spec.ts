import { LogBudget } from './log-budget.js';

it('allows so many lines a period, and the next line says how many went without', () => {
  const budget = new LogBudget(2, 1_000);
  const spent = [0, 1, 2, 999, 1_000, 1_001, 1_002].map((at) => budget.spend('409', at)?.skipped);
  expect(spent).toEqual([0, 0, undefined, undefined, 2, 0, undefined]);
});

it('lets no flood of one kind hide another', () => {
  const budget = new LogBudget(1, 1_000);
  budget.spend('409', 0);
  expect([budget.spend('409', 1), budget.spend('401', 1)]).toEqual([undefined, { skipped: 0 }]);
});
