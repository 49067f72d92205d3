import { foldText } from '../encoding/index.js';

/** Text that a database may hold equal to other text, or a number that it may hold equal to text. */
type Spelled = string | number | bigint;

const WHOLE_NUMBER = /^\s*\+?0*(0|[1-9]\d*)\s*$/;

function isSpelled(key: unknown): key is Spelled {
  return typeof key === 'string' || typeof key === 'number' || typeof key === 'bigint';
}

/** `foldText` rounds long numbers, which would make neighbouring BIGINT ids spellings of one key. */
function foldKey(key: Spelled): string {
  const text = String(key);
  return WHOLE_NUMBER.exec(text)?.[1] ?? foldText(text);
}

/**
 * Keeps two spellings of one key, such as `sale10` and `SALE10`, out of one list. If both were
 * asked for and one row came back, nobody could tell whether the column had matched both.
 */
export class Spellings {
  private byFold: Map<string, string> | undefined;

  /** @param listed Returns the items that are in the list so far. */
  constructor(private readonly listed: () => Iterable<unknown>) {}

  /** Whether the item may join the list. If so, it counts as listed from now on. */
  admits(item: unknown): boolean {
    // A list with no text cannot hold two spellings, so nothing is folded until text arrives.
    if (!this.byFold && typeof item !== 'string') return true;
    if (!isSpelled(item)) return true;
    this.byFold ??= new Map(
      [...this.listed()].filter(isSpelled).map((key) => [foldKey(key), String(key)]),
    );
    const fold = foldKey(item);
    const spelling = this.byFold.get(fold);
    if (spelling === undefined) this.byFold.set(fold, String(item));
    return spelling === undefined || spelling === String(item);
  }
}

/** Splits the items into consecutive lists, none of which holds two spellings of one key. */
export function splitSpellings<Item>(items: readonly Item[]): Item[][] {
  const lists: Item[][] = [];
  let spellings: Spellings | undefined;
  for (const item of items) {
    if (!spellings?.admits(item)) {
      const list: Item[] = [];
      lists.push(list);
      spellings = new Spellings(() => list);
      spellings.admits(item);
    }
    lists.at(-1)!.push(item);
  }
  return lists;
}

/**
 * Finds the keys of a result that are the database's own spellings of items, and returns them by
 * item. `items` must not hold two spellings of one key. Then only one item can have matched each
 * row, however loose the fold is, and whether or not the column ignores case.
 */
export function respelledKeys<Key>(
  items: readonly unknown[],
  keys: Iterable<Key>,
): Map<unknown, Key> {
  const found = new Map<unknown, Key>();
  const all = [...keys];
  if (!items.some(hasOtherSpellings) && !all.some(hasOtherSpellings)) return found;
  const folds = new Map(items.filter(isSpelled).map((item) => [item, foldKey(item)]));
  const asked = new Set(folds.values());
  const byFold = new Map<string, Key>();
  for (const key of all) {
    if (!isSpelled(key)) continue;
    const fold = foldKey(key);
    // The method returns more than it is asked for, so a key that looks like an item proves nothing.
    if (!asked.has(fold)) return found;
    byFold.set(fold, key);
  }
  for (const [item, fold] of folds) if (byFold.has(fold)) found.set(item, byFold.get(fold)!);
  return found;
}

/** Numbers, and whole numbers as a driver writes them, differ only if they are different keys. */
function hasOtherSpellings(key: unknown): boolean {
  return typeof key === 'string' && !/^[1-9]\d*$/.test(key);
}
