// Sets up whatever is missing, then runs a script: node scripts/run.js <script> [arguments]
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT } from './root.js';
import { reportingErrors, SetupError } from './setup/command.js';
import { prepareProject } from './setup/project.js';
import { ensureTools, MYSQL, REDIS } from './setup/system-packages.js';

const [script, ...args] = process.argv.slice(2);

await reportingErrors(async () => {
  if (!script) throw new SetupError('Usage: node scripts/run.js <script> [arguments]');
  await ensureTools([MYSQL, REDIS]);
  prepareProject(ROOT);
});

// The script sees the arguments that it would if Node had run it directly.
process.argv = [process.argv[0], path.resolve(script), ...args];
await import(pathToFileURL(script).href);
