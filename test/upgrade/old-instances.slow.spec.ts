import { Fixture } from '../../scripts/upgrade/fixture.js';
import { useServers } from '../support/index.js';
import { runMigrations, untilAlterWaits } from './migrating.js';
import { APPEND_TO_FEED, NO_DEFAULT } from './support.js';

const servers = useServers({ topology: 'single', sharedMysql: true });
const fixture = new Fixture('0.1.0');
const { orders } = fixture.story;

let old: Awaited<ReturnType<typeof servers.mysql.connect>>;

beforeEach(async () => {
  await fixture.loadMysql(servers.mysql);
  old = await servers.mysql.connect();
  // 0.1.0 sets this on each connection, whatever the server's own mode is.
  await old.query(`SET sql_mode = 'STRICT_ALL_TABLES'`);
});
afterEach(() => old.end());

async function beginRefund() {
  await old.beginTransaction();
  await old.query(
    `UPDATE orders SET status = 'cancelled', cancelled_at = UTC_TIMESTAMP(3) WHERE id = ?`,
    [orders.confirmed],
  );
}

const refunds = () =>
  servers.mysql.query('SELECT amount_cents FROM order_refunds WHERE order_id = ?', [
    orders.confirmed,
  ]);

it('waits for a refund that 0.1.0 is about to commit, and migrates it', async () => {
  await beginRefund();
  await old.query(APPEND_TO_FEED);
  const migrating = runMigrations(servers.mysql);
  await untilAlterWaits(servers.mysql, 'order_change_batches');
  await old.commit();
  await migrating;

  expect(await refunds()).toEqual([{ amount_cents: 14_700 }]);
});

it('refuses changes to orders by 0.1.0 before it alters the orders, and ever after', async () => {
  await beginRefund();
  const migrating = runMigrations(servers.mysql);
  await untilAlterWaits(servers.mysql, 'orders');
  await expect(old.query(APPEND_TO_FEED)).rejects.toMatchObject(NO_DEFAULT);
  await old.rollback();
  await migrating;

  expect(await refunds()).toEqual([]);
  await expect(old.query(APPEND_TO_FEED)).rejects.toMatchObject(NO_DEFAULT);
});
