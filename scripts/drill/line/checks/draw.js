// The draw, checked as anyone could: from the published seed, by the published rule.
import { createHmac, hash } from 'node:crypto';
import { placeOf } from '../stored.js';
import { certainJoinOf, CLOCK_ERROR_MS } from '../told.js';

const publishedSeedOf = ({ publications }) => publications.find(({ seed }) => seed)?.seed;

/** One seed is published, not before the opening, and it has the hash that was shown throughout. */
export function* auditSeed(told) {
  const { publications, opensAt } = told;
  const seed = publishedSeedOf(told);
  if (!seed) return yield ['unfair draw', 'the seed was never published'];
  const isOfSeed = (one) => one.seedHash === hash('sha256', seed) && (one.seed ?? seed) === seed;
  if (!publications.every(isOfSeed)) {
    yield ['unfair draw', 'the published seeds and hashes do not agree'];
  }
  if (publications.some((one) => one.seed && one.at < opensAt)) {
    yield ['unfair draw', 'the seed was published before the opening'];
  }
}

/**
 * All who were accepted before the opening are in the order of their tickets, and ahead of all who
 * joined after it. A join that was in flight at the opening may be on either side.
 */
export function* auditDraw(told, stored) {
  const seed = publishedSeedOf(told);
  if (!seed) return;
  const entries = told.entrants
    .map((entrant) => ({ join: certainJoinOf(entrant), ...placeOf(stored, entrant.userId) }))
    .filter(({ join, place }) => join && place);
  const early = entries.filter(({ join }) => join.answeredAt < told.opensAt - CLOCK_ERROR_MS);
  const late = entries.filter(({ join }) => join.sentAt > stored.cutoffAt + CLOCK_ERROR_MS);

  for (const { userId } of early.filter(({ place }) => place > stored.drawnThrough)) {
    yield ['unfair draw', `user ${userId} joined in time, and was left out`];
  }
  const lastEarly = Math.min(stored.drawnThrough, Math.max(0, ...early.map(({ place }) => place)));
  for (const { userId, place } of late.filter((entry) => entry.place < lastEarly)) {
    yield ['unfair draw', `user ${userId} joined late, and has the early place ${place}`];
  }
  const drawn = stored.places.filter(({ place }) => place <= lastEarly);
  const ticketOf = ({ userId }) => createHmac('sha256', seed).update(`${userId}`).digest('hex');
  for (const [index, row] of drawn.slice(1).entries()) {
    if (ticketOf(drawn[index]) < ticketOf(row)) continue;
    yield ['unfair draw', `place ${row.place} has a lower ticket than the place before it`];
  }
}
