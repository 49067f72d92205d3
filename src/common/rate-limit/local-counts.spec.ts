import { defineRateLimit } from './define-rate-limit.js';
import { LocalCounts } from './local-counts.js';

it('remembers a caller through 100,000 others, and is bounded beyond that', () => {
  const counts = new LocalCounts(defineRateLimit({ name: 'rule', limit: 5, per: '1h' }));
  let others = 0;
  const flood = (count: number) => Array.from({ length: count }, () => counts.count(`${others++}`));
  for (const expected of [1, 2, 3]) {
    expect(counts.count('ada').requests).toBe(expected);
    flood(100_000);
  }
  flood(101_000);
  expect(counts.count('ada').requests).toBe(1);
});
