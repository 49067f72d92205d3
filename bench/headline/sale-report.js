import { atLeast, percent, speedColumns, target, times, whole } from '../report/targets.js';
import { BASELINE, BREAKWATER } from '../rig.js';

/** A rate counts only if 99% of its requests were answered sooner than this. */
export const P99_BOUND_MS = 100;
const GOAL = { must: 3, aim: 6 };
const TITLE = 'The whole sale';
const NONE = 'none';

const SHOPPERS = 1_000_000;
const WINDOW_MINUTES = [1, 5, 15];
/** Instances are planned to run at this share of the measured rate. */
const LOAD = 0.5;

/** The fastest result whose p99 is under the bound and in which no visit failed, if there is one. */
export function bestOf(results) {
  const within = results.filter(({ p99, failed }) => p99 < P99_BOUND_MS && failed === 0);
  return within.toSorted((a, b) => b.rate - a.rate)[0];
}

/** @param {Record<string, object[]>} results Of each contender, one for each number of connections. */
export function reportSale(results) {
  const [ours, theirs] = [BREAKWATER, BASELINE].map((name) => bestOf(results[name]));
  const ratio = ours && theirs && ours.rate / theirs.rate;
  const row = (figure, show) => ({
    [TITLE]: figure,
    [BREAKWATER]: ours ? show(ours) : NONE,
    [BASELINE]: theirs ? show(theirs) : NONE,
  });
  const overview = [
    row(`Visits a second, with a p99 under ${P99_BOUND_MS} ms`, ({ rate }) => whole(rate)),
    row('Times the baseline', ({ rate }) => (theirs ? times(rate / theirs.rate) : NONE)),
    row('MySQL statements for each visit', ({ statements }) => statements.toFixed(2)),
  ];
  const details = Object.entries(results).flatMap(([name, all]) =>
    all.map((result) => ({
      'Visits at once': `${result.connections}: ${name}`,
      ...speedColumns(result),
      Range: `${whole(result.slowest)}–${whole(result.fastest)}`,
      'CPU each (µs)': whole(result.cpuMicroseconds),
      'Statements each': result.statements.toFixed(2),
      'Redis commands each': result.commands.toFixed(1),
      'Generator busy': percent(result.generatorBusy),
    })),
  );

  const name = `${TITLE} ÷ ${BASELINE}`;
  const missing = `no p99 under ${P99_BOUND_MS} ms for ${ours ? BASELINE : BREAKWATER}`;
  const rates = { [BREAKWATER]: ours?.rate, [BASELINE]: theirs?.rate };
  return {
    targets: [
      ratio ? atLeast(name, ratio, GOAL) : target(name, missing, `≥ ${times(GOAL.must)}`, false),
    ],
    tables: [overview, details],
    chart: ratio ? [{ title: 'Visits in a whole sale', rates }] : [],
    sizing: sizingFrom(ours),
  };
}

/** What a million visits need, by how soon they all come. */
export function sizingFrom(best) {
  return WINDOW_MINUTES.map((minutes) => {
    const visits = SHOPPERS / (minutes * 60);
    return {
      'A million shoppers in': `${minutes} min`,
      'Visits a second': whole(visits),
      'Instances, at half load': best ? whole(Math.ceil(visits / (best.rate * LOAD))) : NONE,
      'MySQL statements a second': best ? whole(visits * best.statements) : NONE,
      'Redis commands a second': best ? whole(visits * best.commands) : NONE,
    };
  });
}
