/** Each row imports only from the rows below it. */
const ROWS = [
  ['modules/home', 'modules/ops', 'modules/sales'],
  ['modules/orders'],
  ['modules/auth', 'modules/rewards', 'modules/stock', 'modules/counters', 'modules/reservations'],
  ['modules/users', 'modules/products'],
  ['common/http'],
  ['common/cache', 'common/display-cache', 'common/counting', 'common/write-buffer'],
  ['common/locking', 'common/batching', 'common/aggregation', 'common/rate-limit'],
  ['common/database', 'common/redis'],
  ['common/resilience'],
  ['common/lifecycle'],
  [
    'common/observability',
    'common/decorating',
    'common/encoding',
    'common/entry-points',
    'common/lists',
  ],
];

const within = (folders) => `^src/(${folders.join('|')})/`;

const layering = ROWS.flatMap((row, index) =>
  row.map((folder) => ({
    name: `${folder} imports only from the rows below it`,
    severity: 'error',
    from: { path: within([folder]) },
    to: { path: within(ROWS.slice(0, index + 1).flat()), pathNot: within([folder]) },
  })),
);

module.exports = {
  forbidden: [
    ...layering,
    { name: 'no cycles', severity: 'error', from: {}, to: { circular: true } },
    {
      name: 'common knows nothing of the shop or the server',
      severity: 'error',
      from: { path: '^src/common/' },
      to: { path: '^src/', pathNot: '^src/common/' },
    },
    {
      name: 'a folder is reached only through its index',
      severity: 'error',
      from: { path: '^src/((?:common|modules)/[^/]+)/' },
      to: {
        path: '^src/(common|modules)/[^/]+/',
        pathNot: ['^src/$1/', '^src/[^/]+/[^/]+/index\\.ts$'],
      },
    },
    {
      name: 'features leave Redis to the patterns',
      severity: 'error',
      from: { path: '^src/modules/', pathNot: '^src/modules/ops/' },
      to: { path: ['^src/common/redis/', 'node_modules/ioredis/'] },
    },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    exclude: { path: '\\.spec\\.ts$' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.build.json' },
  },
};
