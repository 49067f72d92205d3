import { mayHaveChanged, retryDelay } from '../../examples/storefront/public/client.js';

const entry = (state, place: number | null = 5) => ({ line: { state, place } });
const line = (state, served = 0, reached = 0) => ({ state, served, reached });
const serving = (served, reached) => line('serving', served, reached);

it.each([
  ['an unknown entry', true, undefined, undefined, line('gathering')],
  ['a user who has not joined', false, null, serving(1, 1), line('closed')],
  [
    'an entry before the draw ends',
    false,
    entry('entered', null),
    line('gathering'),
    line('drawing'),
  ],
  [
    'an entry with no place after the draw',
    true,
    entry('entered', null),
    serving(0, 0),
    serving(0, 0),
  ],
  ['a place that the line has not reached', false, entry('waiting'), serving(1, 1), serving(4, 4)],
  ['a place that the line has just reached', true, entry('waiting'), serving(4, 4), serving(5, 5)],
  ['a skipped place while nobody is served', false, entry('waiting'), serving(6, 9), serving(6, 9)],
  ['a skipped place after another turn', true, entry('waiting'), serving(6, 9), serving(7, 9)],
  ['a turn', true, entry('offered'), serving(5, 5), serving(5, 5)],
  ['a purchase', false, entry('bought'), serving(5, 5), serving(6, 6)],
  ['a place when the line closes', true, entry('waiting'), serving(0, 0), line('closed')],
  ['a miss while the line stays closed', false, entry('missed'), line('closed'), line('closed')],
  ['a miss when the line reopens', true, entry('missed'), line('closed'), serving(0, 0)],
])('asks again about %s: %s', (_, expected, own, askedAt, progress) => {
  expect(mayHaveChanged(own, askedAt, progress)).toBe(expected);
});

it.each([
  [1, null, 500, 1_000],
  [3, 'soon', 2_000, 4_000],
  [1, '7', 7_000, 7_500],
  [20, '1', 15_000, 30_000],
])('after attempt %d with Retry-After %s, waits %d to %d ms', (attempt, header, least, most) => {
  const delays = Array.from({ length: 100 }, () => retryDelay(attempt, header));
  expect(Math.min(...delays)).toBeGreaterThanOrEqual(least);
  expect(Math.max(...delays)).toBeLessThanOrEqual(most);
  expect(new Set(delays).size).toBeGreaterThan(90);
});
