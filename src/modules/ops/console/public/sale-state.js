import { span } from './format.js';

/** Where a product's sale stands at `now`: a badge, and what happens next. */
export function saleState({ status, available, held, saleWindow, reservationWindow }, now) {
  const until = (time) => span((Date.parse(time) - now) / 1000);
  const isAhead = (time) => time !== undefined && Date.parse(time) > now;

  if (status === 'draft') return { tone: 'none', text: 'Draft', next: 'Hidden from shoppers' };
  if (status === 'paused') return { tone: 'warn', text: 'Paused', next: 'Takes no orders' };
  if (isAhead(saleWindow?.opensAt)) {
    const isReserving =
      !isAhead(reservationWindow?.opensAt) && isAhead(reservationWindow?.closesAt);
    const text = isReserving ? 'Reserving' : 'Scheduled';
    return { tone: 'info', text, next: `Sale opens in ${until(saleWindow.opensAt)}` };
  }
  if (saleWindow && !isAhead(saleWindow.closesAt)) return { tone: 'none', text: 'Ended', next: '' };

  const next = saleWindow ? `Closes in ${until(saleWindow.closesAt)}` : '';
  if (available > 0) return { tone: 'good', text: 'On sale', next };
  return { tone: 'warn', text: 'Sold out', next: held > 0 ? 'Holds may come back' : next };
}
