// What shoppers did before they ordered: reservations and views.
import { groupBy } from '../sums.js';

export function* auditReservations({ reservations: { sent, accepted } }, stored) {
  const rows = groupBy(stored.reservations, (userId) => userId);
  for (const userId of accepted) {
    if (!rows.has(userId)) yield ['lost', `user ${userId}'s reservation is not stored`];
  }
  for (const [userId, { length }] of rows) {
    if (length > 1) yield ['duplicate', `user ${userId} has ${length} reservations`];
    if (!sent.has(userId)) yield ['phantom', `user ${userId} never asked for a reservation`];
  }
}

export function* auditViews({ views: { sent, acknowledged } }, { views }) {
  if (views < acknowledged) yield ['lost', `${acknowledged} views acknowledged, ${views} counted`];
  if (views > sent) yield ['duplicate', `${sent} views sent, ${views} counted`];
}
