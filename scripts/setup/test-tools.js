import { CHROMIUM, ensureTools, MYSQL, PROMTOOL, REDIS, WRK } from './system-packages.js';

export const ensureServers = () => ensureTools([MYSQL, REDIS]);

/** Only a few tests need these, so the others run even if they cannot be installed. */
export function ensureSlowTestTools() {
  return ensureTools([CHROMIUM, PROMTOOL, WRK], {
    otherwise: 'Until then, the tests of the console, alerts and benchmark fail. The rest run now.',
  }).catch((error) => console.warn(error.message));
}
