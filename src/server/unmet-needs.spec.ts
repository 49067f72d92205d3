import { describeUnmetNeeds } from './unmet-needs.js';

const NEEDS = { '@nestjs/core': '^12.7.0', '@nestjs/swagger': '^12.1.3', typeorm: '^1.1.4' };
const READY = { '@nestjs/core': '12.8.0', '@nestjs/swagger': '12.1.3', typeorm: '1.2.0' };
const messageFor = (changes) =>
  describeUnmetNeeds(NEEDS, (name) => ({ ...READY, ...changes })[name]);

it('has nothing to say to an app that has every package', () => {
  expect(messageFor({})).toBeUndefined();
});

it('gives one command for the packages that are missing or too old, and no others', () => {
  const message = messageFor({ '@nestjs/swagger': undefined, typeorm: '0.3.20' });
  expect(message).toContain('typeorm ^1.1.4, not 0.3.20');
  expect(message).toMatch(/\n {2}npm install @nestjs\/swagger@12 typeorm@1$/);
});

it('offers to update an early Nest 12', () => {
  expect(messageFor({ '@nestjs/core': '12.0.0' })).toMatch(/npm install @nestjs\/core@12$/);
});

it('offers no command on Nest 11, where npm would refuse it', () => {
  const message = messageFor({ '@nestjs/core': '11.2.0', '@nestjs/swagger': undefined });
  expect(message).toContain('needs Nest 12, and this app has Nest 11.2.0');
  expect(message).not.toContain('npm install');
});
