// `npm test`: sets up whatever is missing, then runs Jest with the arguments given.
import { ROOT } from './root.js';
import { reportingErrors } from './setup/command.js';
import { prepareProject } from './setup/project.js';
import './test-tools.js';

await reportingErrors(async () => prepareProject(ROOT));

await import('jest/bin/jest');
