/**
 * Files that take long or need more than MySQL and Redis. `npm test` leaves them out, so a
 * feature needs a test outside this list too.
 */
export const SLOW = [
  // Long faults and large volumes.
  'test/**/*.slow.spec.ts',
  'test/auth/faults.spec.ts',
  'test/bench/smoke.spec.ts',
  'test/cache/binlog.spec.ts',
  'test/cache/model.spec.ts',
  'test/cache/processes.spec.ts',
  'test/counting/crashes.spec.ts',
  'test/counting/recovery.spec.ts',
  'test/drill/commands.spec.ts',
  'test/http/same-answers.spec.ts',
  'test/operation/outages.spec.ts',
  'test/operation/tls.spec.ts',
  'test/orders/faults.spec.ts',
  'test/orders/million.spec.ts',
  'test/write-buffer/backlog.spec.ts',
  'test/write-buffer/bad-items.spec.ts',
  'test/write-buffer/instance-faults.spec.ts',
  'test/write-buffer/mysql-outage.spec.ts',
  'test/write-buffer/server-faults.spec.ts',
  // Details of a feature that `npm test` covers in another file.
  'test/database/limits.spec.ts',
  'test/http/fast-paths.spec.ts',
  'test/ops/fleet.spec.ts',
  'test/orders/running-a-sale.spec.ts',
  'test/redis-only/evictions.spec.ts',
  'test/write-buffer/items.spec.ts',
  // Topologies.
  'test/cache/topologies.spec.ts',
  'test/counting/failover.spec.ts',
  'test/operation/failover.spec.ts',
  'test/setup/topologies.spec.ts',
  'test/write-buffer/failover.spec.ts',
  // Packaging and installing.
  'test/package/extending.spec.ts',
  'test/package/installed.spec.ts',
  'test/package/wrong-use.spec.ts',
  'test/setup/start.spec.ts',
  // A browser, or promtool.
  'test/ops/alerts.spec.ts',
  'test/ops/console.spec.ts',
  'test/orders/browser.spec.ts',
];

/** Cluster refuses a command whose keys span slots, so every feature that uses Redis runs on it. */
export const ON_CLUSTER = {
  files: ['test/e2e/*.spec.ts'],
  except: ['test/e2e/{access,feed.slow,fulfilment}.spec.ts'],
};

/** Sentinel changes only how the master is found, so one feature for each pattern runs on it. */
export const ON_SENTINEL = {
  files: ['test/e2e/{accounts,counters,products,reservations}.spec.ts'],
};

const QUICK_PROJECTS = ['unit', 'main'];
const SLOW_PROJECTS = ['slow', 'sentinel', 'cluster'];

/** The Jest projects that `npm test` and each `npm run test:<name>` run. */
export const PROJECTS_OF = {
  unit: ['unit'],
  default: QUICK_PROJECTS,
  slow: SLOW_PROJECTS,
  all: [...QUICK_PROJECTS, ...SLOW_PROJECTS],
};
