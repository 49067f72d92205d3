import { auditLimits, auditStock } from '../../sale/checks/stock.js';
import { auditDraw, auditSeed } from './checks/draw.js';
import { auditJoins, auditPlaces, auditWithdrawals } from './checks/entries.js';
import { auditIdleStock, auditTurnOrder, auditTurns } from './checks/turns.js';

const LINE_CHECKS = [
  auditJoins,
  auditWithdrawals,
  auditPlaces,
  auditSeed,
  auditDraw,
  auditTurns,
  auditTurnOrder,
  auditIdleStock,
  auditStock,
  auditLimits,
];

/**
 * Every way in which a line was not fair, or differs from what its entrants were told.
 * @param {import('./told.js').ToldLine} told
 * @param {import('./stored.js').StoredLine} stored
 * @returns {import('../../sale/audit.js').Mismatch[]}
 */
export function auditLine(told, stored) {
  const { productId } = told;
  return LINE_CHECKS.flatMap((check) => [...check(told, stored)]).map(([kind, detail]) => ({
    kind,
    productId,
    detail: `line ${productId}: ${detail}`,
  }));
}
