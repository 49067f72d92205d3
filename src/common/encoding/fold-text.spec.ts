import { foldCovers, foldCoversText } from './fold-covers.js';
import { foldText } from './fold-text.js';

it.each([
  ['sale10', 'SALE10', 'Salé10  ', 'ｓａｌｅ１０', 'sa\u00adle\0١٠'],
  ['strase', 'Straße', 'STRASSE'],
  ['caser', 'Cæser', 'Caeser', 'Cäser'],
  ['muler', 'Müler', 'Myler'],
  ['oeuvre', 'Œuvre'],
  ['lodz', 'Łódź'],
  ['7', '007', ' 7', '7.0', '+7', '70E-1', '７'],
  ['0', '-0', '.0', '1e-40'],
])('folds to %p all its spellings', (...spellings) => {
  expect(spellings.map(foldText)).toEqual(spellings.map(() => spellings[0]));
});

it.each(['42', '-1.5', 'red-shoes_2', 'ann.lee+shop@example.com', '1.2.3', '0x7', ''])(
  'leaves %p as it is',
  (text) => expect(foldText(text)).toBe(text),
);

it('keeps ordinary words apart', () => {
  const words =
    `a-b ab a_b a.b ann anne anna José Joseph 北京 南京 東京 东京 日本 月本 さくら さかな
    トマト テスト 서울 부산 사울 сад суд Москва γάτα μέρα νερό كتاب كاتب ماء ما שלום חלום ספר
    कमल कलम กบ นก თბილისი ბათუმი Երևան`.split(/\s+/);
  expect(new Set(['', ...words].map(foldText)).size).toBe(words.length + 1);
});

it('folds the characters that only newer versions of Node know as older versions do', () => {
  expect(foldText('x\ua7f1\u{11de1}')).toBe('x');
});

it.each([
  [true, 'utf8mb4_0900_ai_ci utf8mb4_uca1400_ai_ci utf8_general_ci latin1_swedish_ci utf8mb4_bin'],
  [
    false,
    'utf8mb4_general_ci utf8mb4_de_pb_0900_ai_ci utf8mb4_uca1400_czech_ai_ci latin2_general_ci',
  ],
])('says %p of covering %s', (covers, names) => {
  for (const name of names.split(' ')) expect([name, foldCovers(name)]).toEqual([name, covers]);
});

it('covers utf8mb4_general_ci for text with no character above U+FFFF', () => {
  expect(foldCoversText('utf8mb4_general_ci', 'Café 北京')).toBe(true);
  expect(foldCoversText('utf8mb4_general_ci', 'Café 😀')).toBe(false);
  expect(foldCoversText('utf8mb4_0900_ai_ci', 'Café 😀')).toBe(true);
  expect(foldCoversText('utf8mb4_czech_ci', 'a')).toBe(false);
});
