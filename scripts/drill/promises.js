// The promises that concern time, judged from the answers and from when each fault lasted.
import { answerMismatch } from '../sale/audit.js';

const DEADLINE_MS = 5_000;
/** A ping may overtake the requests that are served in the same turn. */
const OVERTAKING_MS = 300;
const STALE_MS = 2_000;
/** A link that is whole again is not yet a connection. */
const RECONNECT_MS = 500;

/**
 * @typedef {{ target: string, instance: number, from: number, to: number }} Fault
 * @typedef {import('./pings.js').Ping} Ping
 * @typedef {import('./poster.js').Sighting} Sighting
 */

const isOfServer = ({ target }) => target === 'mysql' || target === 'redis';

/** Whether a fault on one of these targets touched the request's instance while it ran. */
function wasUnder(faults, targets, { instance, sentAt, answeredAt }, afterMs = 0) {
  return faults.some(
    (fault) =>
      targets.includes(fault.target) &&
      (isOfServer(fault) || fault.instance === instance) &&
      fault.from <= answeredAt &&
      sentAt <= fault.to + afterMs,
  );
}

/**
 * An instance that is running and in reach answers by the deadline, whatever else is down.
 * @param {import('../sale/client.js').Answer[]} answers
 * @param {Fault[]} faults
 * @param {Ping[]} pings
 */
export function auditPromptness(answers, faults, pings) {
  return answers.flatMap((answer) => {
    const isLate = answer.answeredAt > answerDueAt(answer, pings);
    const isCutOff = answer.status === 0 && answer.code !== 'hung_up';
    if (!isLate && !isCutOff) return [];
    if (wasUnder(faults, ['instance', 'clients link'], answer)) return [];
    return [answerMismatch(isLate ? 'late' : 'unanswered', answer)];
  });
}

/**
 * The client's clock also runs while a request waits for the CPU, before its deadline starts and
 * once it has passed. The pings that were sent at those two moments waited as long.
 */
function answerDueAt({ instance, sentAt, waitMs }, pings) {
  const servedAfter = (moment) =>
    pings.find((ping) => ping.instance === instance && ping.sentAt >= moment)?.answeredAt ?? moment;
  return servedAfter(servedAfter(sentAt) + DEADLINE_MS + waitMs + OVERTAKING_MS);
}

/**
 * No read that begins after an edit has returned gives an older version. Where the editor may not
 * have reached Redis, or the edit is known only because someone saw it, the bound is 2 s.
 * @param {{ edits: Sighting[], reads: Sighting[] }} poster
 * @param {Fault[]} faults
 */
export function auditFreshness({ edits, reads }, faults) {
  const dueAt = new Map();
  const require = ({ version }, moment) =>
    dueAt.set(version, Math.min(moment, dueAt.get(version) ?? Infinity));
  for (const read of reads) require(read, boundAfter(read.answeredAt, faults));
  for (const edit of edits) {
    const isHindered = wasUnder(faults, ['redis', 'redis link', 'instance'], edit, RECONNECT_MS);
    require(edit, isHindered ? boundAfter(edit.answeredAt, faults) : edit.answeredAt);
  }
  const due = [...dueAt];
  return reads.flatMap((read) => {
    const missed = due.find(([version, moment]) => version > read.version && moment <= read.sentAt);
    if (!missed) return [];
    const overdue = Math.round(read.sentAt - missed[1]);
    const remark = `, version ${read.version}, ${overdue} ms after version ${missed[0]} was due`;
    return [answerMismatch('stale', read, remark)];
  });
}

/** The 2 s need an instance that reaches both servers, so a server's outage starts them again. */
function boundAfter(moment, faults) {
  let start = moment;
  for (const { from, to } of faults.filter(isOfServer)) {
    if (from < start + STALE_MS) start = Math.max(start, to);
  }
  return start + STALE_MS;
}
