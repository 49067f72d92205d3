// Who is in the line: everyone who joined, and nobody who withdrew.
import { placeOf } from '../stored.js';
import {
  certainJoinOf,
  CLOCK_ERROR_MS,
  hasStrayAttempt,
  standingJoinOf,
  withdrawalsOf,
} from '../told.js';
import { describeWish } from '../wishes.js';

/** Everyone who was accepted has a place, with the first wish that was accepted. */
export function* auditJoins({ entrants }, stored) {
  for (const entrant of entrants.filter(standingJoinOf)) {
    const { userId } = entrant;
    const [row, join] = [placeOf(stored, userId), certainJoinOf(entrant)];
    if (!row || row.state === 'withdrawn') {
      if (hasStrayAttempt(entrant, 'withdraw')) continue;
      yield ['lost', `user ${userId} was accepted, and has no place`];
    } else if (join && describeWish(row.wish) !== describeWish(join.wish)) {
      const [asked, kept] = [join.wish, row.wish].map(describeWish);
      yield ['altered', `user ${userId} first wished for ${asked}, and waits for ${kept}`];
    }
  }
}

/** A withdrawal ends the reservation, its place and its unpaid turn for good. */
export function* auditWithdrawals({ entrants }, stored) {
  for (const entrant of entrants) {
    const { userId } = entrant;
    const withdrawal = withdrawalsOf(entrant).at(-1);
    if (!withdrawal) continue;
    const reservation = stored.reservations.find((row) => row.userId === userId);
    const mayHaveJoinedAgain = standingJoinOf(entrant) || hasStrayAttempt(entrant, 'join');
    const isOld = reservation?.acceptedAt < withdrawal.sentAt - CLOCK_ERROR_MS;
    if (reservation && (isOld || !mayHaveJoinedAgain)) {
      yield ['came back', `user ${userId} withdrew, and the reservation is stored`];
    }
    for (const row of stored.places) {
      if (row.userId !== userId || row.reservationId === reservation?.id) continue;
      const order = stored.orders.find(({ id }) => id === row.orderId);
      if (row.state === 'waiting') {
        yield ['came back', `user ${userId} withdrew, and still waits at place ${row.place}`];
      } else if (
        order?.placedAt > withdrawal.answeredAt + CLOCK_ERROR_MS &&
        !withdrawal.wasRepeated
      ) {
        yield ['came back', `user ${userId} withdrew, and then got the turn ${order.id}`];
      } else if (order?.status === 'held') {
        yield ['came back', `user ${userId} withdrew, and still holds the turn ${order.id}`];
      }
    }
  }
}

/** Places count from 1, are as their entrants saw them, and only a withdrawal earns another. */
export function* auditPlaces({ entrants }, { places }) {
  const afterGap = places.find(({ place }, index) => place !== index + 1);
  if (afterGap) yield ['lost', `a place before place ${afterGap.place} is missing`];
  for (const { place, userId } of places) {
    if (entrants.some((entrant) => entrant.userId === userId)) continue;
    yield ['phantom', `user ${userId} has place ${place}, and never joined`];
  }
  for (const entrant of entrants) {
    const { userId, sightings } = entrant;
    const own = places.filter((row) => row.userId === userId);
    if (own.length > 1 + withdrawalsOf(entrant).length && !hasStrayAttempt(entrant, 'withdraw')) {
      yield ['duplicate', `user ${userId} has ${own.length} places`];
    }
    for (const { place, orderId } of sightings) {
      const row = own.find((one) => one.place === place);
      if (!row) yield ['altered', `user ${userId} was told place ${place}, and does not have it`];
      else if (orderId !== null && orderId !== row.orderId) {
        yield ['altered', `place ${place} was told of the turn ${orderId}, and has ${row.orderId}`];
      }
    }
  }
}
