import { readFileSync } from 'node:fs';
import { attempt, TSC } from './projects.js';

it('refuses each wrong signature at compile time, and says what to change', async () => {
  const folder = `${__dirname}/fixtures/wrong-use`;
  const expected = readFileSync(`${folder}/wrong-use.ts`, 'utf8')
    .split('\n')
    .flatMap((text, index) => {
      const advice = / \/\/ refused: (.*)/.exec(text)?.[1];
      return advice ? [[index + 1, expect.stringContaining(advice)]] : [];
    });

  const { output } = await attempt([TSC], folder);
  const errors = output
    .split(/^(?=\S)/m)
    .map((error) => [Number(/\((\d+),/.exec(error)?.[1]), error]);
  expect(errors).toEqual(expected);
}, 120_000);
