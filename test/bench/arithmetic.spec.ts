import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { LRUCache } from 'lru-cache';
import { Catalogue } from '../../bench/catalogue.js';
import { bestOf, reportSale, sizingFrom } from '../../bench/headline/sale-report.js';
import { readAnswer } from '../../bench/load/connection.js';
import { runVisits } from '../../bench/load/visits.js';
import { outcomeOf } from '../../bench/load/wrk.js';
import { drawChart } from '../../bench/report/chart.js';
import { replaceSection, toMarkdown } from '../../bench/report/page.js';
import { atLeast, atMost, underMemoryLimit } from '../../bench/report/targets.js';
import { assertStored } from '../../bench/rig.js';
import { HOT_PRODUCT, visitsTo } from '../../bench/sale/visit.js';
import { growth, median, percentile, summarise } from '../../bench/statistics.js';
import { hitRatio, skewedKeys, withScans } from '../../bench/traffic.js';
import { Random } from '../../scripts/drill/random.js';

describe('statistics', () => {
  it('takes medians and percentiles by value, not as text', () => {
    expect([median([100, 9, 20]), median([100, 9, 20, 10]), median([7])]).toEqual([20, 15, 7]);
    const values = Array.from({ length: 200 }, (_, index) => 200 - index);
    expect([0, 50, 99, 100].map((rank) => percentile(values, rank))).toEqual([1, 100, 198, 200]);
  });

  it('lets no median hide the failures of one run', () => {
    const runs = [
      { rate: 30, failed: 0 },
      { rate: 10, failed: 4 },
      { rate: 20, failed: 0 },
    ];
    expect(summarise(runs)).toEqual({ rate: 20, failed: 4, slowest: 10, fastest: 30 });
  });

  it('tells a leak from settling and from a sawtooth', () => {
    expect(growth([50, 150, 200, 180, 205, 170])).toEqual({
      before: 200,
      after: 205,
      isFlat: true,
    });
    expect(growth([100, 120, 140, 160, 180, 200]).isFlat).toBe(false);
  });
});

describe('a run', () => {
  const report = { answered: 100, refused: 30, matched: 25, broken: 2, seconds: 2 };

  it('counts only successes toward its rate', () => {
    expect(outcomeOf(report, {})).toMatchObject({ succeeded: 70, failed: 32, rate: 35 });
  });

  it('counts only the expected refusal, where one is expected', () => {
    const outcome = outcomeOf(report, { refusal: 'sold_out' });
    expect(outcome).toMatchObject({ succeeded: 25, failed: 77, rate: 12.5 });
  });

  it('waits for buffered writes, and fails on one too few or too many', async () => {
    let stored = 1;
    await assertStored(3, async () => ++stored);
    for (const count of [2, 4]) {
      await expect(assertStored(3, async () => count, { timeout: 0 })).rejects.toThrow(
        `3 were accepted, but ${count} are stored.`,
      );
    }
  });
});

describe('the whole sale', () => {
  const result = (rate: number, p99: number, failed = 0) => {
    return { rate, p50: 1, p99, failed, statements: 2, commands: 10 };
  };

  it('has visits in the mix that the docs state', () => {
    const visit = visitsTo(new Catalogue(1_000));
    const random = new Random(1);
    const steps = Array.from({ length: 2_000 }, (_, userId) => {
      const all = [];
      const script = visit(userId, () => random.fraction());
      for (let step = script.next(); !step.done; step = script.next('{"id":"1"}'))
        all.push(step.value);
      return all;
    }).flat();
    const each = (check) => steps.filter(check).length / 2_000;

    expect(each(({ line }) => line.startsWith('GET'))).toBe(13);
    expect(each(({ line }) => line.endsWith('/views'))).toBe(4);
    expect(each(({ adds }) => adds === 'reservations')).toBeCloseTo(0.6, 1);
    expect(each(({ adds }) => adds === 'orders')).toBeCloseTo(0.5, 1);
    expect(each(({ body }) => body?.productId === HOT_PRODUCT)).toBeCloseTo(0.3, 1);
    expect(each(({ adds }) => adds === 'payments')).toBeCloseTo(0.4, 1);
  });

  it('ends a visit at an unexpected status, and counts it as failed', async () => {
    const server = createServer((request, response) => {
      response.statusCode = request.url === '/refused' ? 429 : 200;
      response.end('{}');
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    let visits = 0;
    function* visit() {
      yield { line: visits++ % 2 ? 'GET /' : 'GET /refused', expected: [200] };
      yield { line: 'GET /', expected: [200], adds: 'orders' };
    }
    const run = await runVisits(url, visit, { connections: 2, seconds: 0.05 });
    server.close();

    expect(run.failures).toEqual(Array(Math.ceil(visits / 2)).fill('GET /refused: 429 {}'));
    expect([run.succeeded, run.accepted.orders]).toEqual(Array(2).fill(Math.floor(visits / 2)));
  });

  it('takes an answer only once its whole body has come', () => {
    const answer = 'HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\n{}{}';
    expect([10, -2].map((end) => readAnswer(answer.slice(0, end)))).toEqual([undefined, undefined]);
    expect(readAnswer(answer)).toEqual({ status: 200, body: '{}{}' });
  });

  it('reports the best rate that is within the p99 and has no failures', () => {
    const results = [result(100, 10), result(200, 99), result(300, 100), result(400, 50, 1)];
    expect(bestOf(results).rate).toBe(200);
  });

  it('gives no ratio if a contender has no such rate', () => {
    const { targets } = reportSale({ Breakwater: [result(900, 10)], Baseline: [result(100, 150)] });
    expect(targets).toMatchObject([{ Measured: 'no p99 under 100 ms for Baseline', Met: 'NO' }]);
  });

  it('sizes a fleet for half of the measured rate', () => {
    const [inOneMinute] = sizingFrom(result(1_000, 10));
    expect(Object.values(inOneMinute)).toEqual(['1 min', '16,667', '34', '33,333', '166,667']);
  });
});

describe('the report', () => {
  it('never rounds a near miss up to its target', () => {
    expect(atLeast('Reads', 1.599, { must: 1.6 })).toMatchObject({ Measured: '1.59×', Met: 'NO' });
    expect(atLeast('Reads', 1.6, { must: 1.6 })).toMatchObject({ Measured: '1.60×', Met: 'yes' });
    expect([399, 400].map((size) => underMemoryLimit('Memory', size).Met)).toEqual(['yes', 'NO']);
  });

  it('never rounds a near miss down to its limit', () => {
    expect(atMost('Hits', 1.101, 1.1)).toMatchObject({ Measured: '1.11×', Met: 'NO' });
    expect(atMost('Hits', 1.1, 1.1)).toMatchObject({ Measured: '1.10×', Met: 'yes' });
  });

  it('rewrites one section of a page, and nothing else', () => {
    const section = (name, text) => `<!-- bench:${name} -->\n\n${text}\n\n<!-- /bench -->`;
    const page = (text) => ['Prose', section('a', 'A'), section('b', text), 'End'].join('\n');
    const content = toMarkdown({ tables: [[{ Work: 'Reads', Rate: '5' }]], caption: 'Costs $&.' });

    expect(replaceSection(page('Old'), 'b', content)).toBe(
      page('| Work | Rate |\n| --- | --: |\n| Reads | 5 |\n\nCosts $&.'),
    );
    expect(() => replaceSection(page('Old'), 'c', content)).toThrow('no section marked');
  });

  it('has a section in the docs for each scenario', () => {
    const page = readFileSync('docs/performance.md', 'utf8');
    const names = [...page.matchAll(/<!-- bench:(\S+) -->/g)].map(([, name]) => `${name}.js`);
    const scenarios = readdirSync('bench/scenarios');
    expect(names.sort()).toEqual([...scenarios, 'sizing.js'].sort());
  });

  it('draws bars in proportion, from zero', () => {
    const svg = drawChart([{ title: 'Reads', rates: { Breakwater: 4_000, Baseline: 1_000 } }]);
    const [ours, theirs] = [...svg.matchAll(/<rect x.*? width="(\d+)"/g)].map(([, w]) => Number(w));
    expect(ours / theirs).toBe(4);
  });
});

describe('synthetic traffic', () => {
  it('reads the first key about twice as often as the second', () => {
    const keys = skewedKeys({ keys: 100, reads: 20_000, skew: 1 });
    const count = (wanted) => keys.filter((key) => key === wanted).length;
    expect(count(0) / count(1)).toBeCloseTo(2, 0);
  });

  it("leaves a scan's own misses out of the hit ratio, but not the damage that it does", () => {
    const ratio = (length) =>
      hitRatio(new LRUCache({ max: 2 }), withScans([1, 1, 1, 1], { every: 2, length }));
    expect([ratio(1), ratio(2)]).toEqual([3 / 4, 2 / 4]);
  });
});
