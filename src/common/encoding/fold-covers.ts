/** test/cache/collations.slow.spec.ts checks each of these that the server has. */
const COVERED = [
  // Converting text to these two character sets turns some different characters into one.
  /^(?!tis620|cp932).*_bin$/,
  /^utf8(mb3)?_(general|unicode)(_nopad)?_ci$/,
  /^utf8(mb[34])?_unicode_520(_nopad)?_ci$/,
  /^utf8(mb[34])?_uca1400(_nopad)?_a[is]_c[is]$/,
  /^utf8mb4_0900_(ai_ci|as_ci|as_cs)$/,
  /^(latin1_swedish|ascii_general)(_nopad)?_ci$/,
  /^latin1_general_ci$/,
];

/**
 * These hold all characters above U+FFFF equal, so that `𝐚` is `𝐛`. In newer collations `𝐚` is `a`
 * and `𝐛` is `b`. A fold that served both kinds in full could not tell `a` from `b`.
 */
const COVERED_UP_TO_FFFF = /^utf8mb4_(general|unicode)(_nopad)?_ci$/;
/** `general_ci` holds U+FFFD equal to them too. */
const ABOVE_FFFF = /[\u{10000}-\u{10ffff}\ufffd]/u;

/** Whether `foldText` is known to cover all that this collation holds equal. */
export function foldCovers(collation: string): boolean {
  return COVERED.some((names) => names.test(collation));
}

/** Whether `foldText` is known to cover all that this collation holds equal to this one text. */
export function foldCoversText(collation: string, text: string): boolean {
  return COVERED_UP_TO_FFFF.test(collation) ? !ABOVE_FFFF.test(text) : foldCovers(collation);
}
