import { Fixture } from '../../scripts/upgrade/fixture.js';
import { addManyOrders } from '../../scripts/upgrade/many-orders.js';
import { atMost, whole } from '../report/targets.js';

/** Indexes are sorted, so a larger table costs a little more for each row. */
const MAX_GROWTH = 1.5;

/** The migrations from the tables of 0.1.0, with `rows` orders and with a tenth as many. */
export async function migration({ mysql }, { rows, progress }) {
  const migrate = await loadMigrator();
  const small = Math.round(rows / 10_000) * 1_000;
  const results = [];
  for (const orders of [small, small * 10]) {
    const seconds = await timeMigration(migrate, mysql, orders);
    progress(`${whole(orders)} orders: ${seconds.toFixed(1)} s`);
    results.push({ orders, seconds, each: seconds / orders });
  }
  const [few, many] = results;
  const title = `Time for each order, of ${whole(many.orders)} ÷ of ${whole(few.orders)}`;
  return {
    targets: [atMost(title, many.each / few.each, MAX_GROWTH)],
    tables: [
      results.map(({ orders, seconds, each }) => ({
        Orders: whole(orders),
        'Migration (s)': seconds.toFixed(1),
        'Each order (µs)': whole(each * 1e6),
      })),
    ],
    caption: 'One run of each.',
  };
}

async function timeMigration(migrate, mysql, orders) {
  await new Fixture('0.1.0').loadMysql(mysql);
  await addManyOrders(mysql, orders);
  const before = await countOrders(mysql);
  const start = performance.now();
  await migrate(mysql);
  const seconds = (performance.now() - start) / 1000;

  const after = await countOrders(mysql);
  const [{ refunds }] = await mysql.query('SELECT COUNT(*) AS refunds FROM order_refunds');
  if (after.orders !== before.orders || refunds !== before.refunded) {
    throw new Error(
      `${JSON.stringify(before)} became ${after.orders} orders and ${refunds} refunds.`,
    );
  }
  return seconds;
}

async function countOrders(mysql) {
  const [counts] = await mysql.query(`SELECT COUNT(*) AS orders,
    SUM(status = 'cancelled' AND confirmed_at IS NOT NULL) AS refunded FROM orders`);
  return counts;
}

/** Does what `breakwater migrate` does, in this process, so that no start-up is timed with it. */
async function loadMigrator() {
  const load = (file) => import(`../../dist/${file}.js`);
  const { AppModule } = await load('app.module');
  const { migrationsOf } = await load('common/database/index');
  const { migrate } = await load('common/typeorm/index');
  const { PATTERN_TABLES } = await load('pattern-tables');
  const { modulesUnder } = await load('server/modules-under');
  const { mysqlOptions } = await load('server/mysql-options');
  const migrations = [
    ...[...PATTERN_TABLES.values()].flatMap((tables) => tables.migrations),
    ...migrationsOf(await modulesUnder([AppModule])),
  ];
  return ({ url }) => migrate(mysqlOptions(url), migrations);
}
