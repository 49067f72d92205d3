import { Catalogue } from '../catalogue.js';
import { entriesFor } from '../headline/entries.js';
import { measureL1Hits } from '../headline/l1-hits.js';
import { reportRoutes } from '../headline/route-report.js';
import { P99_BOUND_MS, reportSale } from '../headline/sale-report.js';
import { SALE_LENGTH, takeTurns } from '../headline/turns.js';
import { measureViewBytes } from '../headline/view-bytes.js';
import { megabytes, times, underMemoryLimit, whole } from '../report/targets.js';
import { BASELINE, BREAKWATER } from '../rig.js';
import { Sale } from '../sale/sale.js';
import { summarise } from '../statistics.js';

const WITHOUT_HTTP = { 'view-bytes': measureViewBytes, 'l1-hits': measureL1Hits };

export const HEADLINE_PARTS = [
  'sale',
  ...Object.keys(entriesFor(new Catalogue())),
  ...Object.keys(WITHOUT_HTTP),
];

/** The whole sale, and then each of its routes alone. */
export async function headline(rig, options) {
  const { parts, rounds, seconds, products } = options;
  const catalogue = new Catalogue(products);
  await catalogue.seed(rig);
  const entries = choose(entriesFor(catalogue), parts);
  const sale = parts.includes('sale') && new Sale(catalogue);
  const runs = await takeTurns(rig, { sale, entries }, options);

  const saleReport = sale && reportSale(mapValues(runs.sale, byLoad));
  const results = mapValues(runs.routes, (byContender) => mapValues(byContender, summarise));
  const reports = [saleReport, reportRoutes(entries, results), reportMemory(runs.peaks)];
  for (const [name, measure] of Object.entries(WITHOUT_HTTP)) {
    if (parts.includes(name)) reports.push(await measure(rig, options));
  }
  const all = (name) => reports.flatMap((report) => report?.[name] ?? []);
  const ofSale = sale ? `, or ${SALE_LENGTH * seconds} s for the sale` : '';
  return {
    targets: all('targets'),
    tables: all('tables').filter((rows) => rows.length > 0),
    chart: all('chart'),
    caption: `Median of ${rounds} runs of ${seconds} s${ofSale}.`,
    excerpts: sale ? excerptsOf(all('chart'), saleReport.sizing) : [],
  };
}

/** The named entries, and those that they are compared with. */
function choose(entries, parts) {
  const wanted = parts.flatMap((name) => [name, entries[name]?.reference?.name]);
  return Object.fromEntries(Object.entries(entries).filter(([name]) => wanted.includes(name)));
}

/** From each round's results to each load's summary. */
function byLoad(rounds) {
  return rounds[0].map((_, load) => summarise(rounds.map((results) => results[load])));
}

function reportMemory(peaks) {
  if (peaks.length === 0) return undefined;
  const [title, peak] = ['Peak memory under any of these', Math.max(...peaks)];
  return {
    targets: [underMemoryLimit(title, peak)],
    tables: [[{ Cost: title, [BREAKWATER]: megabytes(peak) }]],
  };
}

/** The figures that stand elsewhere than in the scenario's own section. */
function excerptsOf(chart, sizing) {
  const summary = chart
    .filter(({ rates }) => BASELINE in rates)
    .map(({ title, rates }) => ({
      Work: title,
      'A second': whole(rates[BREAKWATER]),
      'Times the baseline': times(rates[BREAKWATER] / rates[BASELINE]),
    }));
  const caption = `Visits are counted at a p99 under ${P99_BOUND_MS} ms for their requests.`;
  return [
    { page: 'README.md', name: 'summary', tables: [summary], caption },
    { page: 'docs/performance.md', name: 'sizing', tables: [sizing] },
  ];
}

function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
}
