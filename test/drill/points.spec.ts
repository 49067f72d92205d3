import { auditPoints } from '../../scripts/sale/audit.js';
import { describeAll, EXTRA, line, refusal, SaleFixture } from './sale-fixture.js';

const spending = (points) => ({ points, discountCents: points });

/**
 * One user is given 300 points. An order spends 100 and is cancelled. Another spends 200, earns 8
 * for the 800 cents paid, and is half refunded. The user then orders in a second sale.
 */
function soundBooks() {
  const [first, second] = [new SaleFixture(), new SaleFixture()];
  first.told.gifts.push({ userId: 1, points: 300, reason: 'Gift', at: 5 });
  first.place('cancelled', 1, [line(EXTRA)], 'cancelled', spending(100));
  first.place('paid', 1, [line(EXTRA, 2)], 'confirmed', spending(200));
  first.refund('paid', line(EXTRA), 400);
  const entries = Object.entries({
    Gift: 300,
    'Spent on order 1': -100,
    'Spent on order 2': -200,
    'Returned from order 1': 100,
    'Order 2': 8,
    'Returned from order 2': 100,
    'Refund of order 2': -4,
  }).map(([reason, delta]) => ({ userId: 1, reason, delta }));
  return { first, second, entries, balances: [{ userId: 1, balance: 204 }] };
}

type Change = (books: ReturnType<typeof soundBooks>) => unknown;

function findingsAfter(change: Change) {
  const books = soundBooks();
  change(books);
  return describeAll(auditPoints([books.first, books.second], books));
}

const refuse =
  (points): Change =>
  ({ second }) =>
    second.ask('late', 1, [line(EXTRA)], { points, refusals: [refusal('insufficient_points')] });

const lose =
  (reason): Change =>
  (books) =>
    (books.entries = books.entries.filter((entry) => entry.reason !== reason));

it.each<[string, Change]>([
  ['sound books', () => {}],
  ['a refusal of points that were spent in another sale', refuse(101)],
])('finds nothing wrong with %s', (_, change) => {
  expect(findingsAfter(change)).toEqual([]);
});

it.each<[string, RegExp, Change]>([
  ['a lost gift', /^unbalanced.*"Gift" comes to 0 points, not 300/, lose('Gift')],
  ['points that were not taken', /^unbalanced.* 0 points, not -200/, lose('Spent on order 2')],
  [
    'a cancellation that kept its points',
    /^unbalanced.*from order 1/,
    lose('Returned from order 1'),
  ],
  ['a refund that kept its points', /^unbalanced.*from order 2/, lose('Returned from order 2')],
  ['points that were not taken back', /^unbalanced.* 0 points, not -4/, lose('Refund of order 2')],
  [
    'points earned twice',
    /^unbalanced.*16 points, not 8/,
    ({ entries }) => entries.push(entries[4]!),
  ],
  [
    'points for an order that is not stored',
    /^unbalanced.*-200 points, not 0/,
    ({ first }) => first.stored.orders.pop(),
  ],
  [
    'points spent before they were there',
    /^overspent.*-100 points after "Spent on order 1"/,
    ({ entries }) => entries.push(entries.shift()!),
  ],
  [
    'a balance that its entries do not explain',
    /^unbalanced.*balance of 0, and entries of 204/,
    ({ balances }) => balances.pop(),
  ],
  ['a refusal of points that had come back', /^false refusal.*at least 100/, refuse(100)],
])('catches %s', (_, finding, change) => {
  expect(findingsAfter(change)).toContainEqual(expect.stringMatching(finding));
});
