// `npm run demo`: a flash sale and its audit, then a race against a line, on throw-away servers.
import {
  ADMIN_TOKEN,
  createShoppers,
  startAll,
  startInstance,
  startMysql,
  startRedis,
} from '../harness/index.js';
import { audit, auditAnswers, auditPoints } from '../sale/audit.js';
import { Client } from '../sale/client.js';
import { runCommand } from '../sale/command.js';
import { figure, styled } from '../sale/format.js';
import { readLedger } from '../sale/stored.js';
import { openConcert } from './concert.js';
import { Contest } from './contest.js';
import { awaitStored, runFlashSale } from './flash-sale.js';
import { withProgress } from './progress.js';
import { contestReport, report } from './report.js';
import { keepSelling } from './watch.js';

const INSTANCES = 2;
const SIGN_UPS_AT_ONCE = 1_000;

const command = {
  name: 'demo',
  about: `Runs a flash sale against two instances on a throw-away MySQL and Redis. Users view a
concert, reserve it and race for seats in three tiers that share one capacity, some with a
programme or a coupon. Some pay, some cancel and some get a refund. Then it compares what
they were told with what MySQL holds, and exits with 1 on any mismatch. It also sells a few seats
to one crowd twice, by race and by line, and shows what the eager clients won in each.`,
  options: {
    users: { help: 'Shoppers', range: [1, 100_000], fallback: 10_000 },
    units: { help: 'Seats that the tiers share', range: [1, 10_000], fallback: 500 },
    concurrency: { help: 'Requests in flight', range: [1, 500], fallback: 200 },
    watch: { help: 'Afterwards, keep sales running to watch in the console' },
    minutes: {
      help: 'How long --watch runs, unless you press Ctrl-C',
      range: [1, 240],
      fallback: 30,
    },
  },
};

await runCommand(command, async ({ users, units, concurrency, watch, minutes }, own) => {
  console.log(
    styled('bold', `A flash sale: ${figure(users)} users, ${figure(units)} seats in three tiers`),
  );
  console.log(`Starting MySQL, Redis and ${INSTANCES} instances…`);
  const [mysql, redis] = own(await startAll([startMysql(), startRedis()]));
  const instances = own(
    await startAll(Array.from({ length: INSTANCES }, () => startInstance({ mysql, redis }))),
  );
  const signIn = `Console:     ${instances[0].url}/console\nAdmin token: ${ADMIN_TOKEN}`;
  console.log(`\n${signIn}\n`);

  const client = new Client(instances);
  const shoppers = await signUp(instances[0].api, users);
  const sale = await openConcert(client, 'Harbour Lights', units);
  const steps = await runFlashSale({ sale, shoppers, client, mysql, concurrency });
  // These fill the wait for the views to reach MySQL.
  const contest = new Contest({ client, mysql, shoppers });
  const wins = { Race: await contest.run('race'), Line: await contest.run('line') };
  const stored = await awaitStored(mysql, sale.told);
  const mismatches = [
    ...audit(sale.told, stored),
    ...auditPoints([{ told: sale.told, stored }], await readLedger(mysql)),
    ...auditAnswers(client.answers),
  ];
  console.log(`\n${report({ steps, told: sale.told, stored, mismatches })}\n`);
  console.log(`${contestReport(contest, wins)}\n`);
  process.exitCode = mismatches.length > 0 ? 1 : 0;

  if (!watch) return console.log('To watch sales in the console: npm run demo -- --watch');
  console.log(`Sales go on for ${minutes} min, or until Ctrl-C.\n\n${signIn}\n`);
  await keepSelling({ instances, shoppers, minutes });
});

function signUp(api, count) {
  return withProgress('Signing up', count, async (setDone) => {
    const shoppers = [];
    while (shoppers.length < count) {
      const wanted = Math.min(SIGN_UPS_AT_ONCE, count - shoppers.length);
      setDone(shoppers.push(...(await createShoppers(api, wanted))));
    }
    return shoppers;
  });
}
