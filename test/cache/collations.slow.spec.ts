import fc from 'fast-check';
import { foldCovers, foldCoversText, foldText } from '../../src/common/encoding/index.js';
import { chunks, groupBy } from '../../src/common/lists/index.js';
import { useServers } from '../support/index.js';

type Pair = readonly [string, string];
type Weights = Map<string, string[]>;

/** One of each family. Set TEST_ALL_COLLATIONS after a change to the fold: it takes minutes. */
const USUAL = /^(utf8mb4_(general|unicode_520|0900_ai|uca1400_ai)|latin1_swedish)_ci$/;
const TIMEOUT_MS = 600_000;
const servers = useServers({ topology: 'single', sharedMysql: true });
const range = (first, last) => Array.from({ length: last - first + 1 }, (_, n) => first + n);
const between = (first, last) => range(first, last).map((point) => String.fromCodePoint(point));
const CHARACTERS = [...between(0, 0xd7ff), ...between(0xe000, 0x10ffff)];
/** Letters, marks and padding that the collations disagree about, or join to their neighbours. */
const AWKWARD = [...'aeoulsyiAÄåæßẞœøöüŀ·ıİ[\\]иийιᾳ07.+ \t\0\u00a0\u00ad\u0301\u0306\u0345เกﷺ가'];

let collations: string[];
let connection;
const query = async (sql, values?) => (await connection.query(sql, values))[0];

beforeAll(async () => {
  connection = await servers.mysql.connect();
  await query('SET NAMES utf8mb4 COLLATE utf8mb4_bin, group_concat_max_len = 100000000');
  const name = servers.mysql.isMariadb ? 'FULL_COLLATION_NAME' : 'COLLATION_NAME';
  const rows = await query(
    `SELECT ${name} AS name FROM information_schema.COLLATION_CHARACTER_SET_APPLICABILITY`,
  );
  collations = rows.map((row) => row.name).filter((name) => foldCoversText(name, 'a'));
  if (!process.env.TEST_ALL_COLLATIONS) collations = collations.filter((name) => USUAL.test(name));
  await query('CREATE TABLE characters (id INT PRIMARY KEY, c VARCHAR(1) COLLATE utf8mb4_bin)');
  for (const part of chunks(CHARACTERS, 50_000)) {
    await query('INSERT INTO characters VALUES ?', [part.map((c) => [c.codePointAt(0), c])]);
  }
}, TIMEOUT_MS);
afterAll(() => connection?.end());

const charsetOf = (collation) => collation.split('_')[0];
const inCollation = (column, collation) =>
  `CONVERT(${column} USING ${charsetOf(collation)}) COLLATE ${collation}`;
/** A character set stores a question mark for each character that it lacks. */
const fits = (column, collation) =>
  `(${column} = '?' OR CONVERT(${inCollation(column, collation)} USING utf8mb4) COLLATE utf8mb4_bin <> '?')`;

/** Every character that the collation is covered for, by its weight in hexadecimal. */
async function weightsOf(collation: string): Promise<Weights> {
  // One list for each plane, since the server cuts a longer one short without an error.
  const planes = await query(
    `SELECT GROUP_CONCAT(id, ':', HEX(WEIGHT_STRING(${inCollation('c', collation)}))) AS list
     FROM characters WHERE ${fits('c', collation)} GROUP BY id DIV 65536`,
  );
  const entries = planes.flatMap(({ list }) => list.split(','));
  if (charsetOf(collation) === 'utf8mb4') expect(entries.length).toBe(CHARACTERS.length);
  const weights: Weights = new Map();
  const isWhole = foldCovers(collation);
  for (const entry of entries) {
    const [id, weight] = entry.split(':');
    const character = String.fromCodePoint(+id);
    if (!isWhole && !foldCoversText(collation, character)) continue;
    if (!weights.get(weight)?.push(character)) weights.set(weight, [character]);
  }
  return weights;
}

/** Two or more characters whose weights, one after the other, make up this weight. */
function partsOf(weight: string, weights: Weights): string | undefined {
  for (let length = 4; length < weight.length; length += 4) {
    const [first, rest] = [weights.get(weight.slice(0, length))?.[0], weight.slice(length)];
    const others = first && (weights.get(rest)?.[0] ?? partsOf(rest, weights));
    if (others) return first + others;
  }
  return undefined;
}

/** What the weights say is equal: characters with one weight, with none, and with several. */
function pairsByWeight(weights: Weights) {
  const [alike, expansions]: Pair[][] = [[], []];
  for (const [weight, characters] of weights) {
    for (let n = 1; n < characters.length; n++) alike.push([characters[0], characters[n]]);
    const parts = partsOf(weight, weights);
    if (parts) expansions.push([characters[0], parts]);
  }
  return { alike, expansions, ignored: (weights.get('') ?? []).map((c): Pair => [c, '']) };
}

/** Sequences that a collation may weigh as one, which single characters cannot reveal. */
const CONTRACTIONS = CHARACTERS.flatMap((c): Pair[] => {
  if (/\p{Logical_Order_Exception}/u.test(c)) {
    const point = c.codePointAt(0)!;
    return between(point - 0x40, point).map((letter) => [c + letter, letter + c]);
  }
  const forms = new Set([c.normalize('NFD'), c.normalize('NFKD')]);
  // One Korean syllable in 50 is enough, since a formula takes them apart.
  const isSkipped = /[가-힣]/.test(c) && c.charCodeAt(0) % 50 !== 0;
  return isSkipped ? [] : [...forms].filter((form) => form !== c).map((form) => [c, form]);
});

/** Pairs of whole texts, of which the server will hold many equal. */
function randomPairs(kinds: Pair[][]): Pair[] {
  const oneOf = <T>(list: T[]) => fc.nat(list.length - 1).map((index) => list[index]);
  const same = oneOf(AWKWARD).map((c): Pair => [c, c]);
  const piece = fc.oneof(
    { arbitrary: same, weight: 3 },
    fc.tuple(oneOf(AWKWARD), oneOf(AWKWARD)),
    ...kinds.filter((pairs) => pairs.length > 0).map(oneOf),
  );
  const padding = oneOf(['', '', ' ', '  ', '\u00a0', ' \u00ad']);
  const texts = fc.tuple(fc.array(piece, { maxLength: 5 }), padding);
  return fc.sample(texts, { seed: 1, numRuns: 4_000 }).map(([pieces, end]) => {
    const [left, right] = [0, 1].map((side) => pieces.map((pair) => pair[side]).join(''));
    return [left, right + end];
  });
}

/** Those of the pairs that the server holds equal, by `=`. */
async function equalAmong(pairs: Pair[], collation: string, weights: Weights): Promise<Pair[]> {
  const usable = new Set(pairs.flatMap((pair) => [...pair.join('')]));
  const stored = new Set<string>();
  for (const group of weights.values()) for (const c of group) if (usable.has(c)) stored.add(c);
  const fitting = pairs.filter((pair) => [...pair.join('')].every((c) => stored.has(c)));
  const text = `VARCHAR(200) COLLATE ${collation}`;
  await query(`CREATE TEMPORARY TABLE pairs (id INT, a ${text}, b ${text})`);
  await query('INSERT INTO pairs VALUES ?', [fitting.map((pair, id) => [id, ...pair])]);
  const rows = await query('SELECT id FROM pairs WHERE a = b');
  await query('DROP TEMPORARY TABLE pairs');
  return rows.map(({ id }) => fitting[id]);
}

const shown = (text) => Array.from<string>(text, (c) => c.codePointAt(0)!.toString(16)).join(' ');
/** Each pair is also tried between letters, where trimming could not hide a difference. */
const foldedApart = (pairs: Pair[], wrap = true) =>
  pairs
    .filter(
      ([a, b]) =>
        foldText(a) !== foldText(b) || (wrap && foldText(`x${a}x`) !== foldText(`x${b}x`)),
    )
    .slice(0, 10)
    .map((pair) => pair.map(shown).join(' = '));

it(
  'folds alike all that each covered collation holds equal',
  async () => {
    const faults: string[] = [];
    const counts = new Map<string, Record<string, number>>();
    for (const collation of collations) {
      const weights = await weightsOf(collation);
      const { alike, expansions, ignored } = pairsByWeight(weights);
      const random = randomPairs([alike, expansions, ignored, CONTRACTIONS]);
      const equal = await equalAmong([...CONTRACTIONS, ...random], collation, weights);
      const texts = equal.filter(([a, b]) => a !== b);
      const found = [
        ...foldedApart([...alike, ...expansions, ...ignored]),
        ...foldedApart(texts, false),
      ];
      faults.push(...found.map((fault) => `${collation}: ${fault}`));
      counts.set(collation, {
        alike: alike.length,
        expansions: expansions.length,
        ignored: ignored.length,
        texts: texts.length,
      });
    }
    expect(faults).toEqual([]);
    // Had the server returned nothing to compare, there would be no faults either.
    for (const count of Object.values(counts.get('utf8mb4_unicode_520_ci')!)) {
      expect(count).toBeGreaterThan(500);
    }
  },
  TIMEOUT_MS,
);

it('claims no cover for the texts that no fold could serve', async () => {
  const isEqual = async (a, b, collation) =>
    (await query(`SELECT ? = ? COLLATE ${collation} AS equal`, [a, b]))[0].equal === 1;
  expect(await isEqual('𝐚', 'a', 'utf8mb4_unicode_520_ci')).toBe(true);
  expect(await isEqual('𝐛', 'b', 'utf8mb4_unicode_520_ci')).toBe(true);
  for (const collation of collations.filter((name) => name.startsWith('utf8mb4'))) {
    const mixesUp = await isEqual('𝐚', '𝐛', collation);
    expect([collation, foldCovers(collation)]).toEqual([collation, !mixesUp]);
    // The characters that were left out above equal none of those that were checked.
    if (!mixesUp) continue;
    const rows = await query(
      `SELECT c FROM characters WHERE id <= 0xffff AND c COLLATE ${collation} = '𝐚'`,
    );
    expect(rows.filter(({ c }) => foldCoversText(collation, c))).toEqual([]);
  }
});

it('folds a number in text as the number that the server reads', async () => {
  const number = fc.stringMatching(
    /^[ \t]?[+-]?(\d{1,20}(\.\d{0,20})?|\.\d{1,9})([eE][+-]?\d\d?)? ?$/,
  );
  const chosen = ['007', ' 7', '7.0', '+7', '7.', '70E-1', '-0', '1e400', '9007199254740993'];
  const texts = [...chosen, ...fc.sample(number, { seed: 1, numRuns: 1_000 })];
  const [row] = await query(`SELECT ${texts.map((_, n) => `? + 0e0 AS n${n}`).join()}`, texts);
  const numbers = Object.values<number>(row);
  expect(texts.map(foldText)).toEqual(numbers.map((n) => foldText(String(n))));
  expect(texts.slice(0, 6).map(foldText)).toEqual(Array(6).fill('7'));
  // MariaDB compares text with a whole number as a decimal, which has only so many places.
  const tiny = range(30, 50).map((places) => `4e-${places}`);
  const [isZero] = await query(`SELECT ${tiny.map((text) => `'${text}' = 0 AS '${text}'`).join()}`);
  expect(tiny.filter((text) => isZero[text] && foldText(text) !== '0')).toEqual([]);
});

it(
  'changes nothing by folding again',
  () => {
    const texts = [...CHARACTERS, ...randomPairs([CONTRACTIONS]).flat()];
    const folded = [...groupBy(texts, foldText).keys()];
    expect(folded.filter((text) => foldText(text) !== text)).toEqual([]);
  },
  TIMEOUT_MS,
);
