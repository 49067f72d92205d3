import { button, el, whileBusy } from './dom.js';

const SHOWN_MS = 5_000;

export const toasts = el('div.toasts', { role: 'status' });

/** Good news goes by itself. Bad news stays until it is dismissed or replaced. */
export function toast(message, tone = 'good') {
  const note = el('div.toast', { 'data-tone': tone }, el('span', {}, message));
  if (tone === 'good') setTimeout(() => note.remove(), SHOWN_MS);
  else note.append(button('Dismiss', () => note.remove(), 'quiet'));
  toasts.replaceChildren(note);
}

/** A button whose action may fail, which a toast then says. */
export function actionButton(label, action) {
  const control = button(label, ({ detail: clicks }) => {
    // By a double click's second half, Put live has become Pause, or another row has moved here.
    if (clicks > 1) return;
    whileBusy(control, action).catch((error) => toast(error.message, 'bad'));
  });
  return control;
}
