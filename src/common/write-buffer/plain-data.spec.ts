import { isPlainData } from './plain-data.js';

it('leaves text that starts with U+FEFF to the value codec, wherever it stands', () => {
  const placesOf = (text: string) => [text, [text], { text }, { [text]: 1 }, new Map([[text, 1]])];
  const long = 'é'.repeat(200);
  expect(placesOf(`\ufeff${long}`).filter((value) => isPlainData(value))).toEqual([]);
  expect(placesOf(`${long}\ufeff`).every((value) => isPlainData(value))).toBe(true);
});
