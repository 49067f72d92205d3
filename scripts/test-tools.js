// Installs the programs that the tests need, if any is missing. It needs no npm package itself.
import { reportingErrors } from './setup/command.js';
import { CHROMIUM, ensureTools, MYSQL, PROMTOOL, REDIS, WRK } from './setup/system-packages.js';

await reportingErrors(async () => {
  await ensureTools([MYSQL, REDIS]);
  await ensureTools([CHROMIUM, PROMTOOL, WRK], {
    otherwise: 'Until then, the tests of the console, alerts and benchmark fail. The rest run now.',
  }).catch((error) => console.warn(error.message));
});
