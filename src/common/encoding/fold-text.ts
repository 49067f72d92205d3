const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/;

/**
 * One text for all the spellings that MySQL may hold equal: in case, accents and trailing spaces,
 * and as a number (`007` and `7`). Texts that MySQL tells apart may get the same result too.
 */
export function foldText(text: string): string {
  const folded = text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase().trim();
  return NUMBER.test(folded) ? String(Number(folded)) : folded;
}

/** Whether `foldText` is known to cover all that this collation holds equal. */
export function foldCovers(collation: string): boolean {
  return /_(bin|general_ci)$/.test(collation);
}
