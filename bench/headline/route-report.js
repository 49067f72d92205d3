import { atLeast, speedColumns, times, whole } from '../report/targets.js';
import { BASELINE, BREAKWATER } from '../rig.js';

/**
 * @param {Record<string, import('./entries.js').Entry>} entries
 * @param {Record<string, Record<string, object>>} results By entry, and then by contender.
 */
export function reportRoutes(entries, results) {
  const report = { targets: [], chart: [] };
  const [overview, details] = [[], []];
  for (const [name, { workload, rivals = {}, reference, economies }] of Object.entries(entries)) {
    const { title } = workload;
    const ours = results[name][BREAKWATER];
    const others = Object.entries(rivals).map(([label, goal]) => ({
      label,
      goal,
      ...results[name][label],
    }));
    if (reference) {
      const label = entries[reference.name].workload.title;
      others.push({ label, goal: reference, ...results[reference.name][BREAKWATER] });
    }

    report.targets.push(
      ...others.map(({ label, goal, rate }) =>
        atLeast(`${title} ÷ ${label}`, ours.rate / rate, goal),
      ),
      ...(economies?.(ours) ?? []),
    );
    overview.push({
      Work: title,
      'Per second': whole(ours.rate),
      Beside: others.map(({ label, rate }) => `${times(ours.rate / rate)} ${label}`).join(', '),
    });
    const byContender = [BREAKWATER, ...Object.keys(rivals)].map((contender) => [
      contender,
      results[name][contender],
    ]);
    details.push(...byContender.map(([contender, result]) => detail(workload, contender, result)));
    if (BASELINE in rivals) {
      const rates = Object.fromEntries(
        byContender.map(([contender, { rate }]) => [contender, rate]),
      );
      report.chart.push({ title, rates });
    }
  }
  return { ...report, tables: [overview, details] };
}

function detail({ title, stored }, contender, result) {
  return {
    Work: contender === BREAKWATER ? title : `${title}: ${contender}`,
    ...speedColumns(result),
    Range: `${whole(result.slowest)}–${whole(result.fastest)}`,
    'All stored in (ms)': stored ? whole(result.storedAfterMs) : '',
    'CPU each (µs)': whole(result.cpuMicroseconds),
    'Statements each': result.statements.toFixed(3),
    'Memory (MB)': whole(result.megabytes),
  };
}
