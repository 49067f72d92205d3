import { request } from './api.js';
import { el } from './dom.js';
import { field, fieldError, openDialog } from './form.js';
import { parseCount, parseLocalTime, parsePrice, toLocalTime } from './typed-input.js';

const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();

const optional = (parse) => (text) => (text.trim() === '' ? null : parse(text));

export function openDraft(onDone) {
  const stock = field('stock', 'Stock', {
    required: true,
    inputMode: 'numeric',
    parse: parseCount,
  });
  const { read, ...layout } = productForm({ holdSeconds: 900 }, [stock]);
  openDialog({
    ...layout,
    title: 'Draft a product',
    intro: `Shoppers see nothing until you put it live. Times are in ${timeZone}.`,
    action: 'Save draft',
    async submit() {
      const body = { ...read(() => true), status: 'draft' };
      const { body: product } = await request('POST', '/products', { body }).catch((error) => {
        if (error.isInDoubt) error.message += ' It may have been saved: look before trying again.';
        throw error;
      });
      await onDone();
      return `Saved “${product.name}” as a draft.`;
    },
  });
}

export async function openEdit(id, onDone) {
  const { body: product, etag } = await request('GET', `/products/${id}`);
  const { read, ...layout } = productForm(product);
  openDialog({
    ...layout,
    title: `Edit product #${id}`,
    intro: `Changes take effect at once. Times are in ${timeZone}.`,
    action: 'Save',
    async submit() {
      const body = read((part) => part.isChanged());
      const headers = { 'if-match': etag };
      await request('PATCH', `/products/${id}`, { body, headers }).catch((error) => {
        if (error.status === 412)
          error.message = 'It has changed since you opened it. Open it again.';
        throw error;
      });
      await onDone();
      return 'Saved.';
    },
  });
}

/** `read(isWanted)` returns the API's fields for the parts that are wanted. */
function productForm(product, besidePrice = []) {
  const name = field('name', 'Name', { value: product.name ?? '', required: true });
  const description = field('description', 'Description', {
    control: el('textarea', { rows: 2 }),
    value: product.description ?? '',
    parse: optional(String),
  });
  const price = field('priceCents', 'Price', {
    value: product.priceCents === undefined ? '' : (product.priceCents / 100).toFixed(2),
    required: true,
    inputMode: 'decimal',
    placeholder: '49.90',
    parse: parsePrice,
  });
  const limit = field('perUserLimit', 'Limit per shopper', {
    value: product.perUserLimit ?? '',
    inputMode: 'numeric',
    placeholder: 'None',
    parse: optional(parseCount),
  });
  const hold = field('holdSeconds', 'Hold, in seconds', {
    value: product.holdSeconds,
    required: true,
    inputMode: 'numeric',
    parse: parseCount,
  });
  const windows = [
    timeWindow(product, 'reservationWindow', 'Reservations', 'Left empty, it cannot be reserved.'),
    timeWindow(product, 'saleWindow', 'Sale', 'Left empty, it is on sale whenever it is live.'),
  ];
  const onlyReserved = field('requiresReservation', 'Only those who reserved may buy', {
    type: 'checkbox',
    checked: product.requiresReservation ?? false,
    parse: Boolean,
  });

  const figures = [price, ...besidePrice, limit, hold];
  const parts = [name, description, ...figures, ...windows, onlyReserved];
  const figureRow = { element: el('div.columns', {}, ...figures.map(({ element }) => element)) };
  return {
    fields: parts.flatMap((part) => part.fields ?? part),
    content: [name, description, figureRow, ...windows, onlyReserved].map(({ element }) => element),
    read: (isWanted) =>
      Object.fromEntries(parts.filter(isWanted).map((part) => [part.name, part.read()])),
  };
}

function timeWindow(product, name, legend, hint) {
  const fields = Object.entries({ opensAt: 'Opens', closesAt: 'Closes' }).map(([end, label]) => {
    const stored = product[name]?.[end];
    const value = stored ? toLocalTime(stored) : '';
    // The field shows no seconds, so a time that the user did not edit is sent back unchanged.
    const parse = optional((text) => (text === value ? stored : parseLocalTime(text)));
    return field(`${name}.${end}`, label, { type: 'datetime-local', value, parse });
  });
  return {
    name,
    fields,
    element: el(
      'fieldset',
      {},
      el('legend', {}, legend, el('span.detail', {}, hint)),
      el('div.columns', {}, ...fields.map(({ element }) => element)),
    ),
    isChanged: () => fields.some((end) => end.isChanged()),
    read() {
      const [opensAt, closesAt] = fields.map((end) => end.read());
      if (!opensAt && !closesAt) return null;
      if (!opensAt || !closesAt) {
        throw fieldError(fields[opensAt ? 1 : 0].name, 'Give both times, or neither.');
      }
      if (closesAt <= opensAt) throw fieldError(fields[1].name, 'It must close after it opens.');
      return { opensAt, closesAt };
    },
  };
}
