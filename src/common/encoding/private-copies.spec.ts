import { Decimal } from 'decimal.js';
import { PrivateCopies } from './private-copies.js';

/** Hands these values to two callers, and returns what each receives. */
function handOut(first, second = first) {
  const copies = new PrivateCopies();
  return [copies.for('a', first), copies.for('b', second)];
}

it('copies nothing that only one caller gets', () => {
  const values = [{ at: new URL('http://shop.example') }, { list: [1] }];
  handOut(values[0], values[1]).forEach((value, index) => expect(value).toBe(values[index]));
});

it('copies a part that two rows have in common, and keeps its cycles', () => {
  const author = { name: 'Ada', articles: [] as object[] };
  author.articles.push({ author }, { author });
  const [first, second] = handOut(author.articles[0], author.articles[1]);
  expect(second.author).not.toBe(first.author);
  expect([second.author.name, second.author.articles[1] === second]).toEqual(['Ada', true]);
});

it("shares errors, frozen objects and a class's constants, which callers compare by identity", () => {
  class Status {
    static readonly soldOut = new Status();
  }
  for (const value of [new Error('refused'), Object.freeze({}), Status.soldOut]) {
    expect(handOut({ value })[1].value).toBe(value);
  }
});

it('copies what is mutable inside a frozen list', () => {
  const [first, second] = handOut(Object.freeze([{ value: 1 }]));
  first[0].value = 2;
  expect(second).toEqual([{ value: 1 }]);
});

it('copies a Decimal, whose state is all in its fields', () => {
  const fee = new Decimal('0.1');
  const copy = new PrivateCopies().another(fee, 'A result');
  expect([copy === fee, copy.plus('0.2').toString()]).toEqual([false, '0.3']);
});

it("refuses to share one item's value that it cannot copy, but fails no other item over it", () => {
  const at = new URL('http://shop.example');
  expect(() => new PrivateCopies().another({ at }, 'A result')).toThrow('registerEncoding(URL');
  expect(handOut({ at }, { at })[1].at).toBe(at);
});
