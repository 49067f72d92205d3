import { get, request, session } from './api.js';
import { chartsPanel } from './charts.js';
import { deadLettersPanel } from './dead-letters.js';
import { button, el } from './dom.js';
import { field, fieldError, form } from './form.js';
import { hotKeysPanel } from './hot-keys.js';
import { instancesPanel } from './instances.js';
import { poll } from './poll.js';
import { salesPanel } from './sales.js';
import { statusPanel } from './status.js';
import { toasts } from './toast.js';

const NOT_THE_TOKEN = 'That is not the admin token.';

const brand = () =>
  el(
    'h1',
    {},
    el('img', { src: '/console/icon.svg', alt: '' }),
    'Breakwater',
    el('span', {}, ' Console'),
  );

function showSignIn() {
  const token = field('token', 'Admin token', {
    type: 'password',
    required: true,
    hint: 'The server’s ADMIN_TOKEN. It is kept until you close this tab.',
    parse: (text) => text.trim(),
  });

  async function submit() {
    // Tokens are printable ASCII. `fetch` rejects some other characters with what looks like a
    // network error.
    if (!/^[!-~]+$/.test(token.read())) throw fieldError('token', NOT_THE_TOKEN);
    await request('GET', '/caches', { token: token.read() }).catch((error) => {
      throw error.status === 401 || error.status === 403
        ? fieldError('token', NOT_THE_TOKEN)
        : error;
    });
    session.begin(token.read());
    showDashboard();
  }

  document.body.replaceChildren(
    el('main.sign-in.panel', {}, brand(), form({ fields: [token], action: 'Sign in', submit })),
  );
  if (session.whyEnded()) token.showError(session.whyEnded());
  token.control.focus();
}

function showDashboard() {
  const ofFleet = [statusPanel(), chartsPanel(), instancesPanel(), hotKeysPanel()];
  const [status, charts, instances, hotKeys] = ofFleet;
  document.body.replaceChildren(
    el(
      'header.masthead',
      {},
      brand(),
      status.pulse,
      button('Sign out', () => session.end(), 'quiet'),
    ),
    el(
      'main.dashboard',
      {},
      status.element,
      charts.element,
      salesPanel().element,
      instances.element,
      el('div.pair', {}, hotKeys.element, deadLettersPanel().element),
    ),
    toasts,
  );
  poll(1_000, () => get('/fleet'), {
    show: (fleet) => ofFleet.forEach((panel) => panel.show(fleet)),
    fail: (error) => ofFleet.forEach((panel) => panel.fail(error)),
  });
}

if (session.token()) showDashboard();
else showSignIn();
