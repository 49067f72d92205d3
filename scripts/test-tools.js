// Installs the programs that the tests need, if any is missing. It needs no npm package itself.
import { reportingErrors } from './setup/command.js';
import { ensureServers, ensureSlowTestTools } from './setup/test-tools.js';

await reportingErrors(async () => {
  await ensureServers();
  await ensureSlowTestTools();
});
