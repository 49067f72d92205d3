import { BaseLetters } from './base-letters.js';

const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/;
const NOT_ASCII = /[^\0-\x7f]/;
/** Text that matches nothing here is folded already, unless it is a number. */
const MAY_CHANGE = /[^!-@^-xz-~]|ss|ae/;
const CHINESE = /[\u3400-\u9fff]/;
const MOST_REMEMBERED = 20_000;

/**
 * Besides spaces, controls and marks: the Thai and Lao vowels that MariaDB swaps with the next
 * letter, the dot of `ŀ`, a sign that used to be a mark, and iota, which `general_ci` holds equal to
 * a mark that the other collations ignore.
 */
const IGNORED = /[\s\p{Cc}\p{M}\p{Logical_Order_Exception}·۞ι]/gu;
/** Node 24 can spell these characters of Unicode 17 and Node 20 cannot. No collation knows them. */
const TOO_NEW = /[\u088f\u0c5c\u0cdc\ua7f1\u{10ec5}\u{10ec6}\u{11de0}-\u{11de9}\u{16ff2}]/u;

/** Letters that some collation holds equal and JavaScript does not. */
const SAME_AS: Readonly<Record<string, string>> = {
  // In `latin1_swedish_ci` these four are `ü`, `å`, `ä` and `ö`, which lose their accents.
  y: 'u',
  '[': 'a',
  '\\': 'a',
  ']': 'o',
  ı: 'i',
  ᴈ: 'ɜ',
  '৴': '1',
  '৵': '2',
  '৶': '3',
  '৷': '4',
};
const HAS_SAME = /[y[\\\]ıᴈ৴-৷]/g;
/** A letter with a high hamza is spelled with the hamza first in some collations, last in others. */
const AROUND_HAMZA = /[\u0621\u0627\u0648\u064a\u06c7]{2,}/g;
const HAMZA = '\u0621';
/** MySQL weighs only the first two of the four words of the ligature U+FDFA. */
const LONG_LIGATURE = /(صلىالله)(?:عليهوسلم)+/g;

let baseLetters: BaseLetters | undefined;
const spellings = new Map<string, string>();

/**
 * One text for all the spellings that MySQL may hold equal: in case, accents and trailing spaces,
 * and as a number (`007` and `7`). It serves every collation of `foldCovers` at once, so texts that
 * one of them tells apart may get the same result too. Emoji and rare scripts are left out of it.
 */
export function foldText(text: string): string {
  const folded = MAY_CHANGE.test(text) ? foldLetters(text) : text;
  return NUMBER.test(folded) ? String(withinRange(Number(folded))) : folded;
}

/** MySQL reads a number that is too large as the largest one, and MariaDB holds a tiny one to be 0. */
function withinRange(number: number): number {
  const size = Math.abs(number);
  return size < 1e-38 ? 0 : Math.sign(number) * Math.min(size, Number.MAX_VALUE);
}

function foldLetters(text: string): string {
  const letters = NOT_ASCII.test(text) ? Array.from(text, spell).join('') : text.toLowerCase();
  return (
    letters
      .replace(IGNORED, '')
      .replace(HAS_SAME, (letter) => SAME_AS[letter]!)
      // `ß` is `s` in one collation and `ss` in another, and `æ` is `ä` or `ae`.
      .replace(/ss+/g, 's')
      .replace(/ae+/g, 'a')
      .replace(AROUND_HAMZA, hamzasFirst)
      .replace(LONG_LIGATURE, '$1')
  );
}

function hamzasFirst(letters: string): string {
  return letters.replaceAll(HAMZA, '').padStart(letters.length, HAMZA);
}

function spell(character: string): string {
  let spelled = spellings.get(character);
  if (spelled === undefined) {
    const alphabet = (baseLetters ??= new BaseLetters());
    const parts = Array.from(asMysqlReads(character).normalize('NFKD'));
    spelled = parts
      .map((part) => alphabet.spell(part) || (CHINESE.test(part) ? part : ''))
      .join('');
    if (spellings.size === MOST_REMEMBERED) spellings.clear();
    spellings.set(character, spelled);
  }
  return spelled;
}

function asMysqlReads(character: string): string {
  // `unicode_ci` takes the old Georgian alphabets for capitals of the modern one.
  if (/[Ⴀ-Ⴥⴀ-ⴥ]/.test(character)) return shifted(character.toUpperCase(), 'Ⴀ', 'ა');
  // MySQL reads the unassigned code points after the last Korean syllable as more syllables.
  if (/[\ud7a4-\ud7af]/.test(character)) {
    return `\u1113${shifted(character, '\ud7a4', '가').normalize('NFD').slice(1)}`;
  }
  return TOO_NEW.test(character) ? '' : character;
}

/** The character that lies as far after `to` as this one lies after `from`. */
function shifted(character: string, from: string, to: string): string {
  return String.fromCharCode(character.charCodeAt(0) - from.charCodeAt(0) + to.charCodeAt(0));
}
