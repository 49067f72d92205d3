import { percentile } from '../statistics.js';
import { Connection, openConnections } from './connection.js';

/**
 * A closed loop of visits. Each connection makes one visit after another, with no pause, and the
 * time runs until the last visit ends. An unexpected status ends its visit, which has then failed.
 * A `generatorBusy` near 1 means that this process, and not the server, set the rate.
 * @param {string} url
 * @param {() => Generator<import('../sale/visit.js').Step, void, string>} nextVisit
 * @param {{ connections: number, seconds: number }} load
 */
export async function runVisits(url, nextVisit, { connections, seconds }) {
  const times = [];
  const failures = [];
  const accepted = {};
  let succeeded = 0;

  async function visit(connection) {
    const steps = nextVisit();
    for (let next = steps.next(); !next.done;) {
      const { line, expected, adds } = next.value;
      const sentAt = performance.now();
      const { status, body } = await connection.send(next.value);
      times.push(performance.now() - sentAt);
      if (!expected.includes(status)) return void failures.push(`${line}: ${status} ${body}`);
      if (adds) accepted[adds] = (accepted[adds] ?? 0) + 1;
      next = steps.next(body);
    }
    succeeded++;
  }

  const opened = await openConnections(url, connections);
  const start = performance.now();
  const loopBefore = performance.eventLoopUtilization();
  const elapsed = () => (performance.now() - start) / 1000;
  await Promise.all(
    opened.map(async (connection) => {
      while (elapsed() < seconds) {
        if (!connection.isOpen) connection = new Connection(url);
        await visit(connection);
      }
      connection.close();
    }),
  );
  const rate = succeeded / elapsed();
  const generatorBusy = performance.eventLoopUtilization(loopBefore).utilization;
  const [p50, p99] = [50, 99].map((rank) => percentile(times, rank));
  return { succeeded, rate, p50, p99, generatorBusy, requests: times.length, failures, accepted };
}
