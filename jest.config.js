import { existsSync, readFileSync, statfsSync } from 'node:fs';

const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

// Jest cannot load Nest as ES modules on Node 20, so tests run as CommonJS, and the packages
// that are ES modules are compiled along with them. End-to-end tests run the real ESM build.
const esmPackages = Object.keys(readJson(`${import.meta.dirname}/package-lock.json`).packages)
  .filter((folder) => {
    const manifest = `${import.meta.dirname}/${folder}/package.json`;
    return folder !== '' && existsSync(manifest) && readJson(manifest).type === 'module';
  })
  .map((folder) => folder.split('node_modules/').at(-1));

// Redis answers nobody while it syncs, so on a busy disk a healthy one passes for one that lags or
// is down. Tests kill processes, never the machine, so they lose nothing if its files are in memory.
const IN_MEMORY = '/dev/shm';
const freeBytes = ({ bavail, bsize }) => bavail * bsize;
if (existsSync(IN_MEMORY) && freeBytes(statfsSync(IN_MEMORY)) > 2 ** 30) {
  process.env.TEST_REDIS_DIR ??= IN_MEMORY;
}

const swc = (parser) => [
  '@swc/jest',
  {
    swcrc: false,
    module: { type: 'commonjs' },
    jsc: {
      target: 'es2023',
      parser,
      keepClassNames: true,
      transform: { legacyDecorator: true, decoratorMetadata: true, useDefineForClassFields: false },
    },
  },
];

const project = (displayName, redisTopology, testMatch) => ({
  displayName,
  testMatch,
  globals: { redisTopology },
  modulePathIgnorePatterns: ['<rootDir>/.breakwater/'],
  transform: {
    '\\.ts$': swc({ syntax: 'typescript', decorators: true }),
    '\\.m?js$': swc({ syntax: 'ecmascript' }),
  },
  transformIgnorePatterns: [`/node_modules/(?!.*node_modules/|(${esmPackages.join('|')})/)`],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
});

const END_TO_END = ['<rootDir>/test/e2e/*.spec.ts'];

/** @type {import('jest').Config} */
export default {
  projects: [
    project('main', 'single', ['<rootDir>/src/**/*.spec.ts', '<rootDir>/test/**/*.spec.ts']),
    project('sentinel', 'sentinel', END_TO_END),
    project('cluster', 'cluster', END_TO_END),
  ],
  maxWorkers: 2,
  testSequencer: '<rootDir>/test/support/sequencer.js',
  testTimeout: 60_000,
};
