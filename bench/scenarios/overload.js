import { whileOnLastCore } from '../cores.js';
import { offer } from '../load/open-loop.js';
import { startSlowLink } from '../load/slow-link.js';
import { atLeast, flat, percent, target, under, whole } from '../report/targets.js';
import { BREAKWATER } from '../rig.js';
import { ON_SALE } from '../seed.js';
import { growth, percentile } from '../statistics.js';
import { orders } from '../workloads.js';

const MYSQL_DELAY_MS = 100;
const TIMES_PEAK = 5;
/** The request deadline, and time for its 503 to reach a busy generator. */
const ANSWER_BY_MS = 5_000 + 250;

/** Enough connections that a full batch always waits behind the one being committed. */
const saturating = {
  ...orders,
  requests: (rig) => ({ ...orders.requests(rig), connections: 1_200 }),
};

/** Offers five times the orders that can be committed, with a distant MySQL as the bottleneck. */
export async function overload(rig, { surge, seconds, rounds, warmUp, progress }) {
  const link = rig.own(await startSlowLink(rig.mysql));
  const measure = async (instance) => {
    await rig.loadSessions(instance);
    // At full speed first, to warm the process up.
    await rig.run(instance, saturating, { seconds: warmUp || 1 });
    link.delayMs = MYSQL_DELAY_MS;
    const saturate = () => rig.run(instance, saturating, { seconds: seconds * rounds });
    const peak = (await whileOnLastCore(saturate)).rate;
    const load = { rate: TIMES_PEAK * peak, seconds: surge };
    progress(`It commits ${whole(peak)} a second. Offering ${whole(load.rate)} for ${surge} s…`);

    const storedBefore = await orders.stored(rig);
    const offering = whileOnLastCore(() =>
      offer(instance.url, (number) => order(rig, number), load),
    );
    const { result: answers, samples } = await rig.watchMemory(instance, offering);
    link.delayMs = 0;
    assertAccounted(answers, (await orders.stored(rig)) - storedBefore);
    return report({ peak, ...load }, answers, samples);
  };
  return rig.with(BREAKWATER, measure, { mysql: link });
}

function order({ tokens }, number) {
  const token = tokens[number % tokens.length];
  return {
    line: 'POST /v1/orders',
    headers: [`Authorization: Bearer ${token}`, `Idempotency-Key: surge-${number}`],
    body: { productId: ON_SALE, quantity: 1 },
  };
}

/** An order whose answer was "out of time", or never came, may be stored or not. No other may. */
function assertAccounted(answers, stored) {
  const accepted = answers.filter(({ status }) => status === 201).length;
  const unknown = answers.filter(({ status, code }) => !status || code === 'deadline_exceeded');
  if (stored >= accepted && stored <= accepted + unknown.length) return;
  throw new Error(`${accepted} orders were accepted, but ${stored} are stored.`);
}

function report({ peak, rate, seconds }, answers, samples) {
  const inTime = answers.filter(({ status, at }) => status === 201 && at <= seconds * 1000);
  const committed = inTime.length / seconds;
  const others = answers.filter(({ status }) => status !== 201 && status !== 503).length;
  const slowest = answers.reduce((most, { ms }) => Math.max(most, ms), 0);
  const targets = [
    atLeast('Commits ÷ peak', committed / peak, { must: 0.8, format: percent }),
    under('Slowest answer', slowest, { must: ANSWER_BY_MS, format: (ms) => `${whole(ms)} ms` }),
    target('Neither 201 nor 503', whole(others), '0', others === 0),
    flat('Memory, middle third → last third', growth(samples)),
  ];
  const kindOf = ({ status, code = '' }) => `${status || 'None'} ${code}`.trim();
  const kinds = [...new Set(answers.map(kindOf))].sort().map((kind) => {
    const times = answers.filter((answer) => kindOf(answer) === kind).map(({ ms }) => ms);
    const [p50, p99] = [50, 99].map((rank) => whole(percentile(times, rank)));
    return { Answer: kind, Requests: whole(times.length), 'p50 (ms)': p50, 'p99 (ms)': p99 };
  });
  const caption = `With MySQL ${MYSQL_DELAY_MS} ms away, the peak was ${whole(peak)} orders a second. Offered ${whole(rate)} a second for ${seconds} s, it committed ${whole(committed)}.`;
  return { targets, tables: [kinds], caption };
}
