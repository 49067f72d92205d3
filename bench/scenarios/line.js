import { randomUUID } from 'node:crypto';
import { mapConcurrent, until } from '../../scripts/harness/index.js';
import { assertDrawn, assertServed } from '../line-checks.js';
import { JOINS, POLLS, pollsOf, seedFullLine, seedJoins, seedUsers } from '../line-workloads.js';
import {
  atLeast,
  atMost,
  flat,
  share,
  speedColumns,
  target,
  under,
  whole,
} from '../report/targets.js';
import { BREAKWATER } from '../rig.js';
import { change, summarise } from '../statistics.js';
import { reads, reservations } from '../workloads.js';

const TURNS = 5_000;
/** Ten times the entrants, and a little more for each, since indexes are sorted. */
const MAX_GROWTH = 12;
/** Far beyond any target, so that a miss is reported and only a line that is stuck fails. */
const WAITING = { timeout: 600_000, interval: 50 };

const statements = (number) => number.toFixed(4);

/** Rounded up, so that a near miss never reads as the target itself. */
function within(title, seconds, must) {
  const measured = `${(Math.ceil(seconds * 10) / 10).toFixed(1)} s`;
  return target(title, measured, `≤ ${must} s`, seconds <= must);
}

/** The draws of `rows` entrants and of a tenth as many, then turns, joining and polling. */
export async function line(rig, options) {
  const { rounds, seconds, warmUp } = options;
  const { few, many, turns, polls } = await drawAndServe(rig, options);
  const results = await measureRates(rig, polls, options);

  const shareOf = (title, reference, must) => {
    const ratio = results[title].rate / results[reference.title].rate;
    return atLeast(`${title} ÷ ${reference.title.toLowerCase()}`, ratio, { must, format: share });
  };
  const [small, large] = [few, many].map(({ entrants }) => whole(entrants));
  const targets = [
    within(`The draw of ${large} entrants`, many.seconds, 30),
    atMost(`The draw of ${large} ÷ of ${small}`, many.seconds / few.seconds, MAX_GROWTH),
    flat(`Peak memory, drawing ${small} → ${large}`, change(few.peak, many.peak)),
    within(`${whole(turns.count)} turns in the larger line`, turns.seconds, 5),
    shareOf(JOINS, reservations, 0.7),
    shareOf(POLLS, reads, 0.3),
    under('MySQL statements for each poll', results[POLLS].statements, {
      must: 0.02,
      format: statements,
    }),
  ];
  const draws = [few, many].map((draw) => ({
    Entrants: whole(draw.entrants),
    'Opening to serving (s)': draw.seconds.toFixed(1),
    'Memory before (MB)': whole(draw.before),
    'Peak memory (MB)': whole(draw.peak),
  }));
  const rates = Object.entries(results).map(([title, result]) => ({
    Work: title,
    ...speedColumns(result),
    Range: `${whole(result.slowest)}–${whole(result.fastest)}`,
    'Statements each': statements(result.statements),
    'CPU each (µs)': whole(result.cpuMicroseconds),
  }));
  return {
    targets,
    // The headline has the figures of the two references.
    tables: [draws, rates.filter(({ Work }) => Work === JOINS || Work === POLLS)],
    caption:
      `One run of each draw. ${whole(turns.count)} turns in the larger line took ${turns.seconds.toFixed(1)} s. ` +
      `Rates are the median of ${rounds} runs of ${seconds} s, after ${warmUp} s of warm-up.`,
  };
}

/** Each draw has a new process, so that neither inherits the other's heap. */
async function drawAndServe(rig, { rows, warmUp, progress }) {
  const size = Math.round(rows / 10_000) * 1_000;
  await seedUsers(rig.mysql, size * 10);
  const small = await seedFullLine(rig.mysql, size);
  const large = await seedFullLine(rig.mysql, size * 10);
  progress(`Seeded lines of ${whole(small.entrants)} and ${whole(large.entrants)} entrants`);

  const draw = async (instance, sale) => {
    const result = await timeDraw(rig, instance, sale, warmUp);
    progress(`The draw of ${whole(sale.entrants)}: ${result.seconds.toFixed(1)} s`);
    return result;
  };
  const few = await rig.with(BREAKWATER, (instance) => draw(instance, small));
  return rig.with(BREAKWATER, async (instance) => {
    const many = await draw(instance, large);
    // At a small `--rows`, most of the line must still be left waiting.
    const turns = await timeTurns(rig, instance, large, Math.min(TURNS, size));
    progress(`${whole(turns.count)} turns: ${turns.seconds.toFixed(1)} s`);
    return { few, many, turns, polls: pollsOf(large, await waitingTokens(rig, instance, large)) };
  });
}

async function timeDraw(rig, instance, sale, warmUp) {
  const { api } = instance;
  const { seedHash } = await untilProgress(api, sale, ({ size }) => size === sale.entrants);
  // The opening must still be ahead when the instance hears of it, as a scheduled one would be.
  const opensAt = new Date(Date.now() + Math.max(1, warmUp) * 1_000);
  const saleWindow = { opensAt, closesAt: new Date(opensAt.getTime() + 86_400_000) };
  await bodyOf(api.admin.patch(`/v1/admin/products/${sale.id}`, { body: { saleWindow } }));

  const drawing = untilProgress(api, sale, ({ state }) => state === 'serving').then(({ seed }) => ({
    seed,
    seconds: (Date.now() - opensAt.getTime()) / 1000,
  }));
  const { result, samples } = await rig.watchMemory(instance, drawing);
  await assertDrawn(rig.mysql, sale, { seed: result.seed, seedHash });
  const { entrants } = sale;
  return { entrants, seconds: result.seconds, before: samples[0], peak: Math.max(...samples) };
}

/** The line has had no stock, so that no turn was timed with the draw. */
async function timeTurns({ mysql }, { api }, sale, count) {
  const delta = count / sale.variantIds.length;
  const start = performance.now();
  for (const id of sale.variantIds) {
    const request = { key: randomUUID(), body: { delta, reason: 'Delivery' } };
    await bodyOf(api.admin.post(`/v1/admin/products/${id}/stock-adjustments`, request));
  }
  await untilProgress(api, sale, ({ served }) => served >= count);
  const seconds = (performance.now() - start) / 1000;
  await assertServed(mysql, sale, delta);
  return { count, seconds };
}

async function waitingTokens({ tokens }, { api }, { id }) {
  const entries = await mapConcurrent(tokens, 50, (token) =>
    bodyOf(api.get(`/v1/products/${id}/reservations/me`, { token })),
  );
  return tokens.filter((_, index) => entries[index].line.state === 'waiting');
}

/** Each workload runs next to its reference, so that a slow spell of the machine falls on both. */
async function measureRates(rig, polls, { rounds, seconds, warmUp, progress }) {
  const joins = await seedJoins(rig, rounds * seconds + warmUp);
  const runs = {};
  await rig.with(BREAKWATER, async (instance) => {
    await joins.prepare();
    // A cold process would lower the reference rate, which would flatter the share of it.
    if (warmUp > 0) await rig.run(instance, reservations, { seconds: warmUp });
    for (let round = 1; round <= rounds; round++) {
      const length = { seconds, warmUp: round === 1 ? warmUp : 0 };
      for (const workload of [reservations, joins, reads, polls]) {
        const run = await rig.run(instance, workload, length);
        (runs[workload.title] ??= []).push(run);
        progress(`${round}/${rounds} ${workload.title}: ${whole(run.rate)} a second`);
      }
    }
  });
  return Object.fromEntries(Object.entries(runs).map(([title, all]) => [title, summarise(all)]));
}

/** Reads the line's public progress until it passes `check`, and returns it. */
function untilProgress(api, { id }, check) {
  return until(async () => {
    const progress = await bodyOf(api.get(`/v1/products/${id}/line`));
    return check(progress) && progress;
  }, WAITING);
}

async function bodyOf(request) {
  const { status, body } = await request;
  if (status >= 300) throw new Error(`The answer was ${status}: ${JSON.stringify(body)}`);
  return body;
}
