const DELAYS = {
  pending_reservations: 'The draw is waiting until every entry made in time has been stored.',
  redis: 'The draw is waiting for one of the shop’s servers, so that no entry is left out.',
  resume: 'The shop has paused the sale. Everybody keeps their place.',
  opening: 'The opening has been moved to later. Everybody keeps their place.',
};

export const whyDelayed = ({ waitingFor }) =>
  waitingFor ? (DELAYS[waitingFor] ?? 'The line is delayed.') : '';

export const price = (cents) =>
  (cents / 100).toLocaleString('en-US', { style: 'currency', currency: 'USD' });

export function timeLeft(until, now) {
  const seconds = Math.max(0, Math.ceil((Date.parse(until) - now) / 1000));
  const twoDigits = (number) => String(Math.floor(number) % 60).padStart(2, '0');
  const hours = seconds >= 3600 ? `${Math.floor(seconds / 3600)}:` : '';
  return `${hours}${twoDigits(seconds / 60)}:${twoDigits(seconds)}`;
}

export function aboutSale({ state, size, served }, { opensAt, closesAt }, now) {
  const counts = `Entrants: ${size}. Turns given: ${served}.`;
  return {
    gathering: [
      `Opens in ${timeLeft(opensAt, now)}`,
      'All who join before the opening get a random place, so there is no need to hurry.',
    ],
    drawing: ['Drawing the places…', 'Whoever joins now goes to the back of the line.'],
    serving: [`Closes in ${timeLeft(closesAt, now)}`, counts],
    closed: ['The sale has ended', `${counts} Reload the page for a new sample sale.`],
  }[state];
}

export function aboutEntry(entry, { state, reached }) {
  if (entry?.status === 'failed') return ['Your entry could not be stored', 'Please join again.'];
  if (!entry?.line) {
    const late = state === 'gathering' ? '' : 'You would join at the back.';
    return ['You are not in the line', state === 'closed' ? '' : late];
  }
  const { place } = entry.line;
  return {
    entered: [
      'You have joined',
      state === 'serving' ? 'Your place is on its way.' : 'You get your place after the draw.',
    ],
    waiting: [
      `Your place is ${place}`,
      reached >= place
        ? 'Your size is taken for now. You keep your place in case one comes back.'
        : `You are waiting for your turn.${reached ? ` The line has reached place ${reached}.` : ''}`,
    ],
    offered: ['It is your turn', `Your place is ${place}.`],
    bought: ['It is yours', 'Your order is confirmed.'],
    lapsed: ['Your turn has ended', 'It was not paid for, so it went to the next in line.'],
    missed: ['You did not get a turn', 'Nothing was charged.'],
  }[entry.line.state];
}
