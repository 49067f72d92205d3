// Prints the binlog's bytes for each view of products that already have many visitors:
// node view-counter.js <products> <visitors of each> <views of each per checkpoint> <checkpoints>
// It counts as the shop's route does. Checkpoints are forced instead of awaited, so that a run of
// seconds covers hours of them, and includes whatever is rewritten only now and then.
import { DataSource } from 'typeorm';
import { Counters, defineCounter } from '../../dist/index.js';
import { settle } from '../../dist/testing/index.js';
import { startHost } from './host.js';

const [products, visitors, viewsEach, checkpoints] = process.argv.slice(2).map(Number);
const views = defineCounter({ name: 'bench-views', ranked: true });
const app = await startHost();
const counters = app.get(Counters);
let nextVisitor = 0;

async function viewAndCheckpoint(times) {
  for (let product = 1; product <= products; product++) {
    const view = () => counters.addVisit(views, product, `visitor-${nextVisitor++}`);
    await Promise.all(Array.from({ length: times }, view));
  }
  await settle(app);
}

async function binlogBytes() {
  const files = await app.get(DataSource).query('SHOW BINARY LOGS');
  return files.reduce((sum, file) => sum + Number(file.File_size), 0);
}

await viewAndCheckpoint(visitors);
const before = await binlogBytes();
for (let done = 0; done < checkpoints; done++) await viewAndCheckpoint(viewsEach);
const bytes = (await binlogBytes()) - before;

const [{ stored }] = await app
  .get(DataSource)
  .query('SELECT SUM(total) AS stored FROM breakwater_counter_totals WHERE name = ?', [
    `all:${views.name}`,
  ]);
if (Number(stored) !== nextVisitor) throw new Error(`${nextVisitor} views, but ${stored} stored.`);
await app.close();
console.log(bytes / (products * viewsEach * checkpoints));
