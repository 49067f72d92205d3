// `npm test` and its kin: node scripts/test.js <unit | default | slow | all> [Jest's arguments]
// Sets up whatever the chosen tests need and is missing, then runs Jest.
import { PROJECTS_OF } from '../test/support/suites.js';
import { ROOT } from './root.js';
import { reportingErrors } from './setup/command.js';
import { buildIfStale, installIfStale } from './setup/project.js';
import { ensureServers, ensureSlowTestTools } from './setup/test-tools.js';

const [command, ...args] = process.argv.slice(2);

await reportingErrors(async () => {
  installIfStale(ROOT);
  const jest = await import('jest');
  const options = await jest.buildArgv(args);
  // `npm test -- <path>` finds a file in whichever project has it.
  const namesFiles = options._.length > 0 || options.testPathPatterns !== undefined;
  const usual = PROJECTS_OF[command === 'default' && namesFiles ? 'all' : command];
  const projects = options.selectProjects ?? usual;

  const runsTests = !options.listTests && !options.showConfig;
  if (runsTests && projects.some((project) => project !== 'unit')) {
    await ensureServers();
    if (projects.includes('slow')) await ensureSlowTestTools();
    buildIfStale(ROOT);
  }
  process.env.NODE_ENV ??= 'test';
  await jest.run(options.selectProjects ? args : [...args, '--selectProjects', ...projects]);
});
