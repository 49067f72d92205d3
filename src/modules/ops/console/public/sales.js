import { get, request } from './api.js';
import { button, el, setBadge, setText } from './dom.js';
import { count, price } from './format.js';
import { poll } from './poll.js';
import { openDraft, openEdit } from './product-dialog.js';
import { saleState } from './sale-state.js';
import { openAdjustment } from './stock-dialog.js';
import { actionsCell, pager, tablePanel, twoLines } from './table-panel.js';
import { actionButton, toast } from './toast.js';

const PAGE_SIZE = 8;
const LEVELS = { available: 'Available', held: 'Held', sold: 'Sold' };

export function salesPanel() {
  const reload = () => refresh();
  const pages = pager(PAGE_SIZE, reload);
  const search = el('input', {
    type: 'search',
    inputMode: 'numeric',
    placeholder: 'Find by id',
    'aria-label': 'Find a product by its id',
    oninput: reload,
  });
  const wantedId = () => search.value.trim().replace(/^#/, '');

  function showNewest() {
    search.value = '';
    pages.rewind();
    return reload();
  }

  const panel = tablePanel({
    title: 'Sales',
    tools: [search, button('Draft a product', () => openDraft(showNewest), 'primary')],
    columns: columnsOf(reload),
    keyOf: ({ id }) => id,
    footer: pages.element,
  });
  const refresh = poll(1_000, () => (wantedId() ? loadOne(wantedId()) : loadPage(pages.query())), {
    show({ sales, page }) {
      pages.show(page);
      const none = pages.isFirst() ? 'No products yet. Draft one to begin.' : 'None on this page.';
      panel.show(sales, { empty: page ? none : 'No product has that id.' });
    },
    fail: (error) => panel.fail(error),
  });
  return panel;
}

async function loadPage(query) {
  const [page, stock] = await Promise.all([get(`/products${query}`), get(`/stock${query}`)]);
  const levels = new Map(stock.items.map((item) => [item.productId, item]));
  return { page, sales: page.items.map((product) => ({ ...levels.get(product.id), ...product })) };
}

async function loadOne(id) {
  if (!/^[1-9]\d{0,14}$/.test(id)) return { sales: [] };
  try {
    const parts = await Promise.all([get(`/products/${id}`), get(`/products/${id}/stock`)]);
    return { sales: [Object.assign(...parts)] };
  } catch (error) {
    if (error.status === 404) return { sales: [] };
    throw error;
  }
}

function columnsOf(reload) {
  const createButtons = (current) => [
    actionButton('', () => toggle(current()).finally(reload)),
    button('Adjust stock', () => openAdjustment(current(), reload)),
    actionButton('Edit', () => openEdit(current().id, reload)),
  ];
  const relabel = ([toggler], { status }) =>
    setText(toggler, { draft: 'Put live', paused: 'Resume', live: 'Pause' }[status]);
  return [
    {
      title: 'Product',
      kind: 'lead',
      cell: twoLines(({ id, name, priceCents }) => [name, `#${id} · ${price(priceCents)}`]),
    },
    { title: 'Status', kind: 'wide', cell: stateCell },
    { title: 'Stock', kind: 'meter', cell: meterCell },
    ...Object.entries(LEVELS).map(([level, title]) => ({
      title,
      kind: `figure.${level}`,
      text: (sale) => count(sale[level]),
    })),
    { title: 'Actions', kind: 'buttons', cell: actionsCell(createButtons, relabel) },
  ];
}

async function toggle({ id, name, status }) {
  const body = { status: status === 'live' ? 'paused' : 'live' };
  await request('PATCH', `/products/${id}`, { body });
  toast(`“${name}” is ${body.status}.`);
}

function stateCell() {
  const [badge, detail] = [el('span.badge'), el('div.detail')];
  return {
    content: [badge, detail],
    update(sale) {
      const { tone, text, next } = saleState(sale, Date.now());
      setBadge(badge, tone, text);
      setText(detail, next);
    },
  };
}

function meterCell() {
  const levels = Object.keys(LEVELS);
  const parts = levels.map((level) => el(`span.${level}`));
  return {
    content: [el('div.bar', { 'aria-hidden': 'true' }, ...parts)],
    update(sale) {
      levels.forEach((level, at) => {
        parts[at].style.width = `${sale.total ? (100 * sale[level]) / sale.total : 0}%`;
      });
    },
  };
}
