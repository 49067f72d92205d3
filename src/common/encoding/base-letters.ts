/**
 * The blocks that letters are taken from, in order of preference: the scripts in common use,
 * punctuation, kana, bopomofo, and the radicals that are equal to a Chinese character.
 */
const BLOCKS = [
  [0x21, 0x40],
  [0x5b, 0x1fff],
  [0x3001, 0x312f],
  [0x2010, 0x2027],
  [0x2e80, 0x2fd5],
] as const;
/** Sorts after every letter, so that `a` followed by it sorts after all that begins with `a`. */
const LAST = '\uffff';

/**
 * Spells a character in base letters, as Unicode's collation does: `ø` is `o`, `œ` is `oe` and `٧`
 * is `7`. JavaScript can compare by that collation but cannot read its table, so this searches a
 * sorted alphabet.
 */
export class BaseLetters {
  // English has Unicode's own order. With `und`, the machine's language would be used.
  private readonly compare = new Intl.Collator('en', { sensitivity: 'base' }).compare;
  private readonly alphabet: string[] = [];

  constructor() {
    const candidates = BLOCKS.flatMap(([first, last]) =>
      Array.from({ length: last - first + 1 }, (_, index) => String.fromCharCode(first + index)),
    )
      .map((character) => character.normalize('NFKD'))
      .filter((letter) => /^\P{C}$/u.test(letter) && letter === letter.toLowerCase());
    for (const letter of candidates.sort(this.compare)) {
      // Leaves out what is ignored, or is the previous letter again, alone or with more after it.
      const previous = this.alphabet.at(-1);
      if (this.compare(letter, previous ? previous + LAST : '') > 0) this.alphabet.push(letter);
    }
  }

  /** Stops at the first part of the character that is not in the alphabet. */
  spell(character: string): string {
    let spelled = '';
    while (this.compare(spelled, character) < 0) {
      const letter = this.nextLetter(spelled, character);
      if (!letter) break;
      // The joiner, which is ignored, keeps two letters from being read as one.
      spelled += `${letter}\u034f`;
    }
    return spelled.replaceAll('\u034f', '');
  }

  private nextLetter(spelled: string, character: string): string | undefined {
    let [low, high] = [0, this.alphabet.length - 1];
    while (low <= high) {
      const middle = (low + high) >> 1;
      const start = spelled + this.alphabet[middle]!;
      if (this.compare(character, start) < 0) high = middle - 1;
      else if (this.compare(character, start + LAST) > 0) low = middle + 1;
      else return this.alphabet[middle];
    }
    return undefined;
  }
}
