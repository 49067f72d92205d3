// The record of what a line's entrants asked for and were told. Times are `performance.now()`.

/**
 * @typedef {import('../../sale/told.js').Line} Line
 *
 * @typedef {object} Step A join or a withdrawal that was accepted.
 * @property {'join' | 'withdraw'} kind
 * @property {Line[]} [wish]
 * @property {number} sentAt Of its first attempt.
 * @property {number} answeredAt
 * @property {boolean} wasRepeated An attempt's outcome is unknown, so it may take effect later too.
 *
 * @typedef {object} Entrant
 * @property {number} userId
 * @property {Step[]} steps Each was sent after the one before it had been answered.
 * @property {{ place: number, orderId: string | null }[]} sightings Of the entrant's own place.
 *
 * @typedef {object} ToldLine
 * @property {number} productId
 * @property {import('../../sale/told.js').ToldProduct[]} products The parent and its variants.
 * @property {{ productId: number, delta: number, at: number }[]} restocks
 * @property {number} opensAt
 * @property {Entrant[]} entrants
 * @property {{ seedHash: string, seed: string | null, at: number }[]} publications
 * @property {{ orderId: string, status: string, at: number }[]} endings Of turns.
 */

/** MySQL and the drill read the same machine's clock, but round it differently. */
export const CLOCK_ERROR_MS = 20;

/** Converts milliseconds since 1970 to the record's clock. */
export const momentOf = (epochMs) => epochMs - performance.timeOrigin;

export const withdrawalsOf = ({ steps }) => steps.filter(({ kind }) => kind === 'withdraw');

/** The first join since the last withdrawal, which is the one that counts. */
export const standingJoinOf = ({ steps }) =>
  steps[steps.findLastIndex(({ kind }) => kind === 'withdraw') + 1];

/** Whether an attempt of this kind may have arrived after the entrant's later steps. */
export const hasStrayAttempt = ({ steps }, kind) =>
  steps.some((step) => step.kind === kind && step.wasRepeated);

/** The standing join, unless a stray attempt may have undone it or taken its place. */
export function certainJoinOf(entrant) {
  const isInDoubt = hasStrayAttempt(entrant, 'join') || hasStrayAttempt(entrant, 'withdraw');
  return isInDoubt && withdrawalsOf(entrant).length > 0 ? undefined : standingJoinOf(entrant);
}
