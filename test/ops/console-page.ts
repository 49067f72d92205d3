import type { Locator, Page } from 'playwright-core';
import { until } from '../support/index.js';

/** Ways to find, press and wait for the parts of the console that is open in a tab. */
export function consoleIn(tab: { page: Page }) {
  const panel = (name: string) => tab.page.getByRole('region', { name, exact: true });
  const rowOf = (name: string) =>
    panel('Sales').locator('tr', { has: tab.page.getByText(name, { exact: true }) });
  const dialog = () => tab.page.getByRole('dialog');
  /** A poll may show a write before its own answer closes the dialog, which until then takes all keys. */
  const dialogClosed = () => dialog().waitFor({ state: 'hidden' });
  const input = (label: string, within = dialog()) => within.getByLabel(label, { exact: true });
  const press = (name: string, within: Locator) =>
    within.getByRole('button', { name, exact: true }).press('Enter');
  const see = (text: string | RegExp, within = tab.page.locator('body')) =>
    within.getByText(text).first().waitFor();
  const hasFocus = async (control: Locator) =>
    (await control.and(tab.page.locator(':focus')).count()) === 1;
  const seeLevels = (name: string, levels: string) =>
    until(async () => (await rowOf(name).locator('.figure').allTextContents()).join() === levels);
  return { panel, rowOf, dialog, dialogClosed, input, press, see, hasFocus, seeLevels };
}
