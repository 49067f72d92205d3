import { request } from './api.js';
import { field, openDialog } from './form.js';
import { count, plural } from './format.js';
import { parseChange } from './typed-input.js';

export function openAdjustment({ id, name, available }, onDone) {
  const delta = field('delta', 'Change', {
    required: true,
    parse: parseChange,
    hint: '500 adds units, and -20 takes them away.',
  });
  const reason = field('reason', 'Reason', { required: true, hint: 'Kept in the stock ledger.' });
  // One key for the dialog's life, so that trying again after a lost answer changes stock once.
  // `randomUUID` would need HTTPS.
  const headers = { 'idempotency-key': crypto.getRandomValues(new Uint32Array(4)).join('-') };

  openDialog({
    title: 'Adjust stock',
    intro: `“${name}” had ${count(available)} available a moment ago.`,
    fields: [delta, reason],
    action: 'Adjust',
    async submit() {
      const body = { delta: delta.read(), reason: reason.read() };
      await request('POST', `/products/${id}/stock-adjustments`, { body, headers }).catch(explain);
      await onDone();
      return `${body.delta > 0 ? 'Added' : 'Took away'} ${plural(Math.abs(body.delta), 'unit')}.`;
    },
  });
}

function explain(error) {
  if (error.isInDoubt) error.message += ' Try again from here: it will count only once.';
  if (error.code === 'idempotency_key_reused') {
    error.message = 'Your earlier attempt did go through. Close this, and check the stock.';
  }
  throw error;
}
