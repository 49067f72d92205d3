// `npm test`: sets up whatever is missing, then runs Jest with the arguments given.
import { ROOT } from './root.js';
import { reportingErrors } from './setup/command.js';
import { prepareProject } from './setup/project.js';
import { CHROMIUM, ensureTools, MYSQL, PROMTOOL, REDIS, WRK } from './setup/system-packages.js';

await reportingErrors(async () => {
  await ensureTools([MYSQL, REDIS]);
  await ensureTools([CHROMIUM, PROMTOOL, WRK], {
    otherwise: 'Until then, the tests of the console, alerts and benchmark fail. The rest run now.',
  }).catch((error) => console.warn(error.message));
  prepareProject(ROOT);
});

await import('jest/bin/jest');
