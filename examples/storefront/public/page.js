/* global document */
import { LineWatcher, request } from './client.js';
import { aboutEntry, aboutSale, price, timeLeft, whyDelayed } from './words.js';

const element = (id) => document.getElementById(id);
const show = (id, isShown) => (element(id).hidden = !isShown);

/** The only way that text gets into the page, so none of it can become markup. */
function write(id, text) {
  // A screen reader announces every write to a live region, even of the same text.
  if (element(id).textContent !== text) element(id).textContent = text;
}

/** Kept for each tab, so that two tabs can be two buyers. */
let session = JSON.parse(sessionStorage.getItem('session'));
let watcher, product, sizes, order;
let productReadIn;
let retryAt = 0;
let isPollFailing = false;

const onRetry = (ms) => (retryAt = performance.now() + ms);
const call = (method, path, body) =>
  request(method, path, { token: session?.token, body, onRetry });
const callPublic = (method, path, body) => request(method, path, { body, onRetry });

function setSession(value) {
  session = value;
  sessionStorage.setItem('session', JSON.stringify(session));
  // These were about the previous user.
  for (const id of ['standing', 'advice']) write(id, '');
  for (const id of ['join', 'turn', 'withdraw']) show(id, false);
}

function showError(error) {
  const hasSessionEnded = error.status === 401 && session;
  write('error', hasSessionEnded ? 'Please sign in again.' : error.message);
  if (!hasSessionEnded) return;
  setSession(null);
  watcher.refresh().catch(showError);
}

/** Reads what the watcher's news refers to, and only when that has changed. */
async function onChange() {
  const { progress, entry, path } = watcher;
  // The shop may have moved the sale's times.
  const phase = `${progress.state} ${progress.waitingFor}`;
  if (phase !== productReadIn) [product, productReadIn] = [await callPublic('GET', path), phase];
  const { state, orderId } = entry?.line ?? {};
  // A hold that outlasts its time has been extended.
  const isKnown = order && order.id === orderId && Date.parse(order.expiresAt) > watcher.now();
  if (state === 'offered' && !isKnown) order = await call('GET', `/v1/orders/${orderId}`);
  if (isPollFailing) write('error', '');
  isPollFailing = false;
  render();
}

function render() {
  const seconds = Math.ceil((retryAt - performance.now()) / 1000);
  write('retry', seconds > 0 ? `The shop is busy or out of reach. Retrying in ${seconds} s.` : '');
  show('shop', product);
  if (!product) return;

  const { progress, entry } = watcher;
  const [clock, counts] = aboutSale(progress, product.saleWindow, watcher.now());
  write('name', product.name);
  write('description', product.description ?? '');
  write('price', price(product.priceCents));
  write('clock', clock);
  write('counts', counts);
  write('delay', whyDelayed(progress));

  show('account', !session);
  show('you', session);
  write('nickname', session?.nickname ?? '');
  if (entry === undefined) return;
  const state = entry?.line?.state;
  const isOpen = progress.state !== 'closed';
  const [standing, advice] = aboutEntry(entry, progress);
  write('standing', standing);
  write('advice', advice);
  show('join', !state && isOpen);
  show('withdraw', state === 'offered' || (isOpen && state && state !== 'bought'));
  const hasTurn = state === 'offered' && order?.id === entry.line.orderId;
  show('turn', hasTurn);
  if (!hasTurn) return;
  const { name } = sizes.find(({ id }) => id === order.productId) ?? product;
  const left = timeLeft(order.expiresAt, watcher.now());
  write('hold', `${name} is held for you for ${left}, at ${price(order.totalCents)}.`);
}

/** Runs one action at a time, then asks what became of the entry, also after a refusal. */
function onSubmit(id, action) {
  async function submit(event) {
    const values = Object.fromEntries(new FormData(event.target, event.submitter));
    element('controls').disabled = true;
    write('error', '');
    await action(values).catch(showError);
    await watcher.refresh(session?.token).catch(showError);
    element('controls').disabled = false;
  }
  element(id).addEventListener('submit', (event) => {
    event.preventDefault();
    void submit(event);
  });
}

onSubmit('account', async ({ intent, email, password, nickname }) => {
  if (intent === 'sign-up') {
    await callPublic('POST', '/v1/users', { email, password, nickname }).catch((error) => {
      // An attempt whose answer was lost may have made the account. Signing in settles it.
      if (error.code !== 'email_taken') throw error;
    });
  }
  const { token } = await callPublic('POST', '/v1/sessions', { email, password });
  const account = await request('GET', '/v1/me', { token, onRetry });
  setSession({ token, nickname: account.nickname });
  element('account').reset();
});

onSubmit('sign-out', async () => {
  await call('DELETE', '/v1/sessions/current').catch((error) => {
    if (error.status !== 401) throw error;
  });
  setSession(null);
});

onSubmit('join', ({ size }) =>
  call('POST', `${watcher.path}/reservations`, {
    lines: [{ productId: Number(size), quantity: 1 }],
  }),
);
onSubmit('withdraw', () => call('DELETE', `${watcher.path}/reservations/me`));
// Here a real shop sends the buyer to its payment provider.
onSubmit('turn', () => call('POST', `/v1/example/orders/${order.id}/pretend-payment`));

async function start() {
  const { productId } = await callPublic('POST', '/v1/example/sample-sale');
  sizes = (await callPublic('GET', `/v1/products/${productId}/variants`)).items.toReversed();
  for (const { id, name, attributes } of sizes) {
    const label = element('size').content.firstElementChild.cloneNode(true);
    label.querySelector('input').value = id;
    label.append(attributes.size ?? name);
    element('sizes').append(label);
  }
  const onError = (error) => {
    isPollFailing = error.status !== 401;
    showError(error);
  };
  watcher = new LineWatcher(productId, { onChange, onRetry, onError });
  await watcher.refresh(session?.token);
  await watcher.run();
}

setInterval(render, 250);
start().catch(showError);
