import { z } from 'zod';
import { fields, Problem } from '../../common/http/index.js';
import { distinct } from '../../common/lists/index.js';

const ADDRESS = /^[^\s@\p{C}]+@[^\s@.\p{C}]+(\.[^\s@.\p{C}]+)+$/u;
/** Characters that surround an address that was pasted from a list, a link or a mail header. */
const WRAPPING = /[<>()[\]",;:\\]/;
const EXAMPLE = 'Must be an email address such as ada@example.com';
const MAX_LENGTH = 254;

/**
 * Lower case letter by letter, as MySQL's `LOWER` makes it for `users.email_key`. `toLowerCase`
 * alone would spell a final Σ differently, and make two characters of İ.
 */
export function foldEmail(email: string): string {
  return email
    .normalize()
    .replace(/\p{Changes_When_Lowercased}/gu, (letter) => [...letter.toLowerCase()][0]!)
    .normalize();
}

/**
 * The values that `users.email_key` may have for a folded email, the composed one first. MySQL
 * cannot normalise Unicode, so a row that another program wrote may spell é as e and an accent.
 */
export function spellingsOf(folded: string): string[] {
  return distinct([folded, folded.normalize('NFD')]);
}

/** An email, normalised so that case and surrounding spaces make no difference. */
export const email = z
  .string()
  .trim()
  .max(MAX_LENGTH, { abort: true, error: `Must be at most ${MAX_LENGTH} characters` })
  .overwrite(foldEmail)
  .pipe(
    fields
      .text(MAX_LENGTH)
      .refine((given) => ADDRESS.test(given) && !WRAPPING.test(given), EXAMPLE),
  );

/** `field` is the email's path in the request body. */
export function emailTaken(field: string): Problem {
  const message = 'This email belongs to another account.';
  return new Problem(409, 'email_taken', message, { errors: [{ field, message }] });
}
