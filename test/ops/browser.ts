import { type Browser, chromium, type Page } from 'playwright-core';
import { requireProgram } from '../../scripts/servers/programs.js';

/** Chromium is to talk to the page's server, and to nobody else. */
const QUIET = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-gpu',
  '--disable-quic',
  '--disable-sync',
  '--no-first-run',
];

/** One tab for the tests of this file, with what went wrong in it and the URLs that it asked for. */
export function useTab(options: Parameters<Browser['newPage']>[0]) {
  const tab = { faults: [] as string[], urls: [] as string[] } as {
    page: Page;
    faults: string[];
    urls: string[];
  };
  let browser: Browser | undefined;

  beforeAll(async () => {
    const executablePath = requireProgram('chromium', 'chromium-browser', 'google-chrome');
    browser = await chromium.launch({ executablePath, args: QUIET });
    tab.page = await browser.newPage(options);
    tab.page.setDefaultTimeout(15_000);
    tab.page.on('request', (request) => tab.urls.push(request.url()));
    tab.page.on('pageerror', (error) => tab.faults.push(error.message));
    // Chromium reports each breach of the content security policy here, and each 4xx too.
    tab.page.on('console', (message) => {
      const isFault = message.type() === 'error' && !message.text().startsWith('Failed to load');
      if (isFault) tab.faults.push(message.text());
    });
  });
  afterAll(() => browser?.close());
  return tab;
}
