import { auditFreshness, auditPromptness } from '../../scripts/drill/promises.js';

const answer = (sentAt, answeredAt, facts = {}): any => ({
  route: 'GET /v1/products/1',
  productId: 1,
  instance: 0,
  waitMs: 0,
  status: 200,
  sentAt,
  answeredAt,
  ...facts,
});
const fault = (target, instance = 0, from = 0, to = 8_000) => ({ target, instance, from, to });
const kinds = (mismatches) => mismatches.map(({ kind }) => kind);

describe('promptness', () => {
  const reset = { status: 0, code: 'ECONNRESET' };

  it.each([
    ['an answer at the deadline', answer(0, 5_050, { status: 503 }), [], []],
    ['an answer past it', answer(0, 6_000), [], ['late']],
    ['the same, with Prefer: wait', answer(0, 6_000, { waitMs: 1_000 }), [], []],
    ['the same, with MySQL frozen', answer(0, 6_000), [fault('mysql')], ['late']],
    ['the same, from a frozen instance', answer(0, 6_000), [fault('instance')], []],
    ['the same, from its neighbour', answer(0, 6_000), [fault('instance', 1)], ['late']],
    ['a reset', answer(0, 5, reset), [fault('redis link')], ['unanswered']],
    ['a reset by a killed instance', answer(0, 5, reset), [fault('instance')], []],
    ['a reset after its restart', answer(9_000, 9_005, reset), [fault('instance')], ['unanswered']],
    ['a client that hung up early', answer(0, 300, { status: 0, code: 'hung_up' }), [], []],
  ])('judges %s', (_, given, faults, expected) => {
    expect(kinds(auditPromptness([given], faults, []))).toEqual(expected);
  });

  it.each([
    ['as it arrived', answer(50, 900), []],
    ['as its deadline passed', answer(5_400, 6_010), []],
    ['for less time than that', answer(50, 400), ['late']],
    ['in between', answer(2_000, 3_900), ['late']],
    ['on another instance', answer(50, 900, { instance: 1 }), ['late']],
  ])('judges an answer after 6 s, when the CPU was away %s', (_, slowPing, expected) => {
    const quick = Array.from({ length: 70 }, (_, n) => answer(100 * n + 60, 100 * n + 61));
    const pings = [...quick, slowPing].sort((a, b) => a.sentAt - b.sentAt);
    expect(kinds(auditPromptness([answer(0, 6_000)], [], pings))).toEqual(expected);
  });
});

describe('freshness', () => {
  const edits = [answer(100, 200, { version: 2 })];
  const oldRead = (sentAt) => answer(sentAt, sentAt + 5, { instance: 1, version: 1 });

  it.each([
    ['that began before the edit returned', 199, [], []],
    ['that began just after', 201, [], ['stale']],
    ['by an instance that is cut off from Redis', 201, [fault('redis link', 1)], ['stale']],
    ['within 2 s of an edit that could not reach Redis', 2_100, [fault('redis link')], []],
    ['more than 2 s after it', 2_300, [fault('redis link')], ['stale']],
    ['within 2 s of the end of an outage of Redis', 9_900, [fault('redis')], []],
    ['more than 2 s after that', 10_100, [fault('redis')], ['stale']],
  ])('judges a read of the old version %s', (_, sentAt, faults, expected) => {
    expect(kinds(auditFreshness({ edits, reads: [oldRead(sentAt)] }, faults))).toEqual(expected);
  });

  it('gives an edit that was never answered 2 s from when it was first seen', () => {
    const reads = [answer(0, 10, { version: 2 }), oldRead(1_900), oldRead(2_100)];
    expect(auditFreshness({ edits: [], reads }, [])).toEqual([
      expect.objectContaining({ detail: expect.stringContaining('90 ms after version 2') }),
    ]);
  });
});
