import { createHmac, hash } from 'node:crypto';
import { auditLine } from '../../scripts/drill/line/audit.js';
import { describeAll, LARGE, line, PARENT, SMALL } from './sale-fixture.js';

const SEED = 'a published seed';
const OPENS_AT = 1_000;
const ticketOf = (id) => createHmac('sha256', SEED).update(`${id}`).digest('hex');
const [FIRST, SECOND, THIRD, FOURTH] = [1, 2, 3, 4].sort((a, b) =>
  ticketOf(a).localeCompare(ticketOf(b)),
);
const LATE = 5;

const step = (kind, sentAt, facts = {}) => ({ kind, sentAt, answeredAt: sentAt + 5, ...facts });

/** The head waits for a size that is sold out, the second has a turn, and the fourth withdrew. */
class LineFixture {
  told: any = {
    productId: PARENT,
    products: [
      { id: PARENT, stock: 0, perUserLimit: 2 },
      { id: SMALL, parentId: PARENT, stock: 1 },
      { id: LARGE, parentId: PARENT, stock: 0 },
    ],
    restocks: [],
    orders: [],
    opensAt: OPENS_AT,
    entrants: [],
    publications: [
      { seedHash: hash('sha256', SEED), seed: null, at: 100 },
      { seedHash: hash('sha256', SEED), seed: SEED, at: 2_500 },
    ],
    endings: [],
  };
  stored: any = {
    cutoffAt: OPENS_AT,
    drawnThrough: 5,
    reservations: [],
    places: [],
    orders: [],
    stock: Object.fromEntries(
      this.told.products.map(({ id, stock }) => [
        id,
        { total: stock, available: stock, held: 0, sold: 0 },
      ]),
    ),
  };

  constructor() {
    this.join(FIRST, LARGE, 100);
    for (const userId of [SECOND, THIRD, FOURTH]) this.join(userId, SMALL, 100);
    this.join(LATE, SMALL, 1_500);
    this.serve(SECOND);
    this.entrant(FOURTH).steps.push(step('withdraw', 4_000));
    this.forget(FOURTH);
    this.place(FOURTH).state = 'withdrawn';
  }

  entrant = (id) => this.told.entrants.find(({ userId }) => userId === id);

  place = (id) => this.stored.places.find(({ userId }) => userId === id);

  join(userId, productId, at) {
    const [wish, place] = [[line(productId)], this.stored.places.length + 1];
    this.told.entrants.push({ userId, steps: [step('join', at, { wish })], sightings: [] });
    this.stored.reservations.push({ id: place, userId, acceptedAt: at });
    const row = { place, reservationId: place, userId, wish, state: 'waiting', orderId: null };
    this.stored.places.push(row);
  }

  serve(userId, placedAt = 3_000) {
    const [id, row] = [String(this.stored.orders.length + 1), this.place(userId)];
    Object.assign(row, { state: 'served', orderId: id });
    this.stored.orders.push({ id, userId, status: 'held', placedAt, lines: row.wish, refunds: [] });
    this.stored.stock[SMALL].available--;
    this.stored.stock[SMALL].held++;
  }

  forget(id) {
    this.stored.reservations = this.stored.reservations.filter(({ userId }) => userId !== id);
  }

  restock(productId, at) {
    this.told.restocks.push({ productId, delta: 1, at });
    this.stored.stock[productId].total++;
    this.stored.stock[productId].available++;
  }

  swap(one, another) {
    const [a, b] = [this.place(one), this.place(another)];
    [a.place, b.place] = [b.place, a.place];
    this.stored.places.sort((x, y) => x.place - y.place);
  }
}

function findings(change: (fixture: LineFixture) => unknown) {
  const fixture = new LineFixture();
  change(fixture);
  return describeAll(auditLine(fixture.told, fixture.stored));
}

type Case = [string, (fixture: LineFixture) => unknown];

describe("the line's audit", () => {
  it.each<Case>([
    ['a fair line, whose head waits for a size that is sold out', () => {}],
    [
      'a join of unknown outcome that arrived after the withdrawal',
      (f) => {
        f.entrant(FOURTH).steps[0].wasRepeated = true;
        f.stored.reservations.push({ id: 9, userId: FOURTH, acceptedAt: 4_500 });
      },
    ],
    [
      'a join that was in flight at the opening and missed the draw',
      (f) => {
        f.entrant(THIRD).steps[0].answeredAt = OPENS_AT + 1;
        f.stored.drawnThrough = 2;
      },
    ],
  ])('accepts %s', (_, change) => expect(findings(change)).toEqual([]));

  it.each<[...Case, RegExp]>([
    ['a lost entrant', (f) => f.forget(THIRD), /^lost: .* has no place/],
    ['a lost place', (f) => f.stored.places.splice(3, 1), /^lost: .* before place 5/],
    ['a lost turn', (f) => f.stored.orders.pop(), /^lost: .* has no order/],
    ['an entrant who never joined', (f) => f.told.entrants.pop(), /^phantom: /],
    ['a changed wish', (f) => (f.place(THIRD).wish = [line(LARGE)]), /^altered: .* first wished/],
    [
      'a changed place',
      (f) => f.entrant(THIRD).sightings.push({ place: 1, orderId: null }),
      /^altered: .* told place 1/,
    ],
    [
      'a changed turn',
      (f) => f.entrant(SECOND).sightings.push({ place: 2, orderId: '9' }),
      /^altered: .* the turn 9/,
    ],
    [
      'a turn for something else',
      (f) => (f.stored.orders[0].lines = [line(LARGE)]),
      /^altered: .* not the wish/,
    ],
    [
      'a lost payment',
      (f) => f.told.endings.push({ orderId: '1', status: 'confirmed', at: 3_500 }),
      /^altered: .* said to be confirmed/,
    ],
    [
      'a second place',
      (f) => f.stored.places.push({ ...f.place(THIRD), place: 6 }),
      /^duplicate: .* has 2 places/,
    ],
    ['a second turn', (f) => f.serve(SECOND), /^duplicate: .* order 1 is the turn of 0/],
    ['a seed kept secret', (f) => f.told.publications.pop(), /^unfair draw: .* never published/],
    ['a swapped seed', (f) => (f.told.publications[0].seedHash = 'x'), /^unfair draw: .* agree/],
    ['a leaked seed', (f) => (f.told.publications[0].seed = SEED), /^unfair draw: .* before the/],
    ['an entrant left out', (f) => (f.stored.drawnThrough = 2), /^unfair draw: .* left out/],
    ['places against the rule', (f) => f.swap(FIRST, SECOND), /^unfair draw: .* lower ticket/],
    ['a latecomer in the draw', (f) => f.swap(FIRST, LATE), /^unfair draw: .* joined late/],
    [
      'a withdrawn reservation that is stored',
      (f) => f.stored.reservations.push({ id: 9, userId: FOURTH, acceptedAt: 100 }),
      /^came back: .* reservation is stored/,
    ],
    [
      'a withdrawn place that waits',
      (f) => (f.place(FOURTH).state = 'waiting'),
      /^came back: .* waits/,
    ],
    ['a turn after a withdrawal', (f) => f.serve(FOURTH, 5_000), /^came back: .* then got/],
    ['a turn that outlived a withdrawal', (f) => f.serve(FOURTH), /^came back: .* still holds/],
    ['a place passed over', (f) => (f.place(THIRD).state = 'passed_over'), /^out of turn: /],
    [
      'a turn ahead of the same wish',
      (f) => f.serve(LATE),
      /^out of turn: .* 5 went before place 3/,
    ],
    [
      'a turn ahead of another wish that had been restocked',
      (f) => f.restock(LARGE, 2_000),
      /^out of turn: .* 2 went before place 1/,
    ],
    ['stock that nobody is offered', (f) => f.restock(SMALL, 5_000), /^unserved: .* place 3/],
    ['more turns than stock', (f) => f.serve(THIRD), /^oversold: /],
  ])('finds %s', (_, change, finding) => {
    expect(findings(change)).toContainEqual(expect.stringMatching(finding));
  });
});
