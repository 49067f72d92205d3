// npm runs this after an install, before a pack, and in its clone of a git dependency.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from './root.js';
import { reportingErrors, SetupError } from './setup/command.js';
import { buildIfStale } from './setup/project.js';

await reportingErrors(async () => {
  // `npm ci --omit=dev` leaves nothing to build with, and must still succeed.
  if (existsSync(path.join(ROOT, 'node_modules/@nestjs/cli'))) return buildIfStale(ROOT);
  if (['pack', 'publish'].includes(process.env.npm_command)) {
    throw new SetupError('The package has to be built first. Run "npm ci", then try again.');
  }
});
