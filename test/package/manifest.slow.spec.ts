import { readdirSync, readFileSync } from 'node:fs';
import semver from 'semver';
import { isInRange } from '../../scripts/setup/project.js';
import { ROOT } from '../support/index.js';
import { manifest } from './projects.js';

const lock = JSON.parse(readFileSync(`${ROOT}/package-lock.json`, 'utf8'));
const locked = Object.entries<any>(lock.packages);
const NODE = manifest.engines.node;

/**
 * These come with other packages, and ask for Node 22 in `engines`, although their dependents support
 * Node 20. npm warns of them there. A new name needs a look before it is added.
 */
const ASK_FOR_NODE_22 = [
  'content-disposition', // with @fastify/static
  'cookie', // with Fastify
  'file-type', // with @nestjs/common
  'hashery', // with cache-manager
  'hookified', // with cache-manager
];

it('promises only versions of Node that its runtime dependencies support', () => {
  const stricter = locked
    .filter(([, { dev, engines }]) => !dev && !semver.subset(NODE, engines?.node ?? '*'))
    .map(([folder]) => folder.split('node_modules/').at(-1));
  expect(stricter).toEqual(ASK_FOR_NODE_22);
});

it('promises only versions of Node on which CommonJS can require an ES module', () => {
  expect(semver.subset(NODE, '^20.19.0 || >=22.12.0')).toBe(true);
});

it.each(['20.18.3', '20.19.0', '21.7.3', '22.11.0', '22.13.0', '23.11.0', '24.11.0', '26.0.0'])(
  "has the checkout's scripts judge Node %s as npm does",
  (version) => expect(isInRange(version, NODE)).toBe(semver.satisfies(version, NODE)),
);

it('depends on no package that the source does not use', () => {
  const source = readdirSync(`${ROOT}/src`, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts') && !file.endsWith('.spec.ts'))
    .map((file) => readFileSync(`${ROOT}/src/${file}`, 'utf8'))
    .join('\n');
  const unused = Object.keys(manifest.dependencies).filter(
    (name) => !new RegExp(`(from |import\\(|resolve\\()'${name}['/]`).test(source),
  );
  expect(unused).toEqual([]);
});

it("keeps the shop's packages in a checkout that is installed with --omit=dev", () => {
  const names = Object.keys(lock.packages['shop-packages'].dependencies);
  const omitted = names.filter((name) => {
    const { dev, devOptional, optional } = lock.packages[`node_modules/${name}`];
    return dev || devOptional || optional;
  });
  expect(names).toContain('typeorm');
  expect(omitted).toEqual([]);
});

it('names no registry in the lock file', () => {
  expect(locked.filter(([, { resolved }]) => resolved?.includes('://'))).toEqual([]);
});
