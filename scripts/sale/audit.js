import { auditCoupons } from './checks/coupons.js';
import { auditReservations, auditViews } from './checks/interest.js';
import { auditOrders } from './checks/orders.js';
import { auditBalances, auditEntries, auditPointRefusals } from './checks/points.js';
import { auditRefunds } from './checks/refunds.js';
import { auditRefusals } from './checks/refusals.js';
import { auditLimits, auditStock } from './checks/stock.js';

/**
 * @typedef {import('./told.js').Told} Told
 * @typedef {import('./stored.js').Stored} Stored
 * @typedef {{ kind: string, detail: string, productId?: number }} Mismatch
 */

/** Each check yields the kind and the detail of everything that it finds. */
const SALE_CHECKS = [
  auditOrders,
  auditRefusals,
  auditRefunds,
  auditStock,
  auditLimits,
  auditCoupons,
  auditReservations,
  auditViews,
];

/**
 * Every way in which MySQL differs from what the clients of a sale were told.
 * @param {Told} told
 * @param {Stored} stored
 * @returns {Mismatch[]}
 */
export function audit(told, stored) {
  const { productId } = told;
  return SALE_CHECKS.flatMap((check) => [...check(told, stored)]).map(([kind, detail]) => ({
    kind,
    productId,
    detail: `sale ${productId}: ${detail}`,
  }));
}

/**
 * The same for points. It takes all sales together, since a user has one balance for them all.
 * @param {{ told: Told, stored: Stored }[]} sales
 * @param {import('./stored.js').Ledger} ledger
 * @returns {Mismatch[]}
 */
export function auditPoints(sales, ledger) {
  return [
    ...auditEntries(sales, ledger),
    ...auditBalances(ledger),
    ...auditPointRefusals(sales),
  ].map(([kind, detail]) => ({ kind, detail }));
}

/**
 * The answers that cannot have been true, and the requests that never got a verdict.
 * @param {import('./client.js').Answer[]} answers
 * @returns {Mismatch[]}
 */
export function auditAnswers(answers) {
  return answers
    .filter(({ isWrong, gaveUp }) => isWrong || gaveUp)
    .map((answer) => answerMismatch(answer.isWrong ? 'wrong answer' : 'never settled', answer));
}

/** @param {import('./client.js').Answer} answer */
export function answerMismatch(kind, answer, remark = '') {
  const { route, productId, instance, status, code, sentAt, answeredAt } = answer;
  const outcome = [status || 'no answer', code].filter(Boolean).join(' ');
  const took = `${Math.round(answeredAt - sentAt)} ms`;
  const detail = `${route} on instance ${instance + 1}: ${outcome} in ${took}${remark}`;
  return { kind, productId, detail };
}
