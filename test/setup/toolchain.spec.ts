import { readFileSync } from 'node:fs';
import { ROOT } from '../support/index.js';

const manifest = JSON.parse(readFileSync(`${ROOT}/package.json`, 'utf8'));
// uplot is for browsers, and reflect-metadata exports nothing.
const packages = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies })
  .filter((name) => !['uplot', 'reflect-metadata'].includes(name))
  .concat('@nestjs/platform-express', '@nestjs/testing', '@nestjs/config', 'fast-check');

it.each(packages)('lets a test load %s', async (name) => {
  expect(Object.keys(await import(name))).not.toEqual([]);
});
