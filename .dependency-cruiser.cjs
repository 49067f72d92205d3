/** Each row imports only from the rows below it. */
const ROWS = [
  ['modules/home', 'modules/line', 'modules/ops', 'modules/sales', 'modules/webhooks'],
  ['modules/orders'],
  ['modules/auth', 'modules/rewards', 'modules/stock', 'modules/counters', 'modules/reservations'],
  ['modules/users', 'modules/products', 'modules/keys'],
  ['modules/events'],
  ['modules/access', 'modules/ids'],
  ['common/http'],
  ['common/display-cache'],
  ['common/cache', 'common/counting', 'common/write-buffer'],
  ['common/locking', 'common/batching', 'common/aggregation', 'common/rate-limit', 'common/oidc'],
  ['common/redis-budget', 'common/timeline', 'common/typeorm'],
  ['common/database', 'common/redis'],
  ['common/transactions'],
  ['common/resilience'],
  ['common/lifecycle'],
  [
    'common/observability',
    'common/decorating',
    'common/encoding',
    'common/entry-points',
    'common/lists',
    'common/tracing',
    'common/workers',
  ],
];

const within = (folders) => `^src/(${folders.join('|')})/`;

const DRIVERS = 'node_modules/(typeorm|@nestjs/typeorm|mysql2|@vlasky/zongji)/';
/** The HTTP toolkit is the shop's, and builds TypeORM's find options. */
const SHOP_OR_ADAPTER = ['^src/common/(typeorm|http)/', '^src/app\\.module\\.ts$'];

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
      name: 'the patterns reach TypeORM only through the ports',
      severity: 'error',
      from: { path: '^src/(common|modules|testing)/', pathNot: '^src/common/typeorm/' },
      to: { path: '^src/common/typeorm/' },
    },
    {
      name: 'in the library, only the adapter loads TypeORM, mysql2 or the binlog client',
      severity: 'error',
      from: { path: '^src/(common/|testing/|[^/]+\\.ts$)', pathNot: SHOP_OR_ADAPTER },
      to: { path: DRIVERS, dependencyTypesNot: ['type-only'] },
    },
    {
      name: "only the adapter imports TypeORM's and mysql2's inner files",
      severity: 'error',
      from: { pathNot: '^src/common/typeorm/' },
      to: { path: 'node_modules/(typeorm/[^/]+/|mysql2/lib/)' },
    },
    {
      name: 'the patterns that need only Redis know nothing of MySQL',
      severity: 'error',
      from: { path: '^src/common/(batching|display-cache|locking|rate-limit)/' },
      to: { path: '^src/common/database/' },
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
