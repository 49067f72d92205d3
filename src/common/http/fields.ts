import { z } from 'zod';
import { MAX_LIST } from './max-list.js';
import { isPlainId } from './plain-id.js';

const NOT_AN_ID = 'Must be a positive whole number';

/** An id in a JSON body. */
export const id = z.int(NOT_AN_ID).positive(NOT_AN_ID);

/** A positive whole number in a path or query: digits only, so `1e3` never becomes row 1000. */
export const numeral = z
  .string()
  .regex(/^[1-9]\d{0,15}$/, NOT_AN_ID)
  .transform(Number)
  .refine(Number.isSafeInteger, 'Is too large');

/** A `numeral` that is an id. OpenAPI calls it an integer, as it is in JSON, though it arrives as text. */
export const idInUrl = numeral.meta({
  type: 'integer',
  minimum: 1,
  maximum: Number.MAX_SAFE_INTEGER,
  pattern: undefined,
});

/**
 * `1,2,3` in a query. Accepts spaces, a trailing comma and a repeated parameter. Drops duplicates.
 */
export const idList = z
  .union([z.string(), z.array(z.string())], 'Give ids separated by commas')
  .transform((given) =>
    (typeof given === 'string' ? given : given.join())
      .split(',')
      .map((item) => item.trim())
      .filter(Boolean),
  )
  .pipe(
    z
      .array(z.string())
      .min(1, 'Give at least one id')
      .max(MAX_LIST, `Give at most ${MAX_LIST} ids`),
  )
  .transform((items, context) => {
    const ids = items.map((item) =>
      isPlainId(item) ? Number(item) : (numeral.safeParse(item).data ?? 0),
    );
    if (ids.includes(0)) context.addIssue(`Item ${ids.indexOf(0) + 1}: ${NOT_AN_ID}`);
    return [...new Set(ids)];
  });

/** A positive or negative whole number, up to `most` in size, by which an amount changes. */
export function delta(most: number) {
  return (
    z
      .int()
      .min(-most)
      .max(most)
      .refine((change) => change !== 0, 'Must not be 0')
      // Swagger UI would otherwise offer the maximum.
      .meta({ example: 1 })
  );
}

/** Trimmed text, counted in characters as MySQL counts them, so that an emoji is one. */
export function text(maxLength: number, { minLength = 1 } = {}) {
  return z
    .string()
    .trim()
    .min(minLength, minLength === 1 ? 'Must not be empty' : undefined)
    .refine(
      (value) =>
        value.length <= maxLength ||
        (value.length <= 2 * maxLength && [...value].length <= maxLength),
      `Must be at most ${maxLength} characters`,
    )
    .refine((value) => !/[\0\p{Surrogate}]/u.test(value), 'Must be well-formed text with no NUL')
    .meta({ maxLength });
}

/** An object of the client's own, of at most `maxBytes` as JSON. */
export function jsonObject(maxBytes: number) {
  return z
    .record(z.string(), z.unknown())
    .refine(
      (object) => Buffer.byteLength(JSON.stringify(object)) <= maxBytes,
      `Must be at most ${maxBytes} bytes of JSON`,
    );
}

/**
 * Times as `strftime`, SQL clients and Ruby write them: with a space for the T, or an offset like
 * +0100.
 */
const LOOSE_TIME = /^(\d{4}-\d\d-\d\d)[T ]([\d:.]+) ?(?:Z|([+-]\d\d):?(\d\d)?)$/;

function toRfc3339(given: string): string {
  const [, date, clock, hours = '+00', minutes = '00'] = LOOSE_TIME.exec(given) ?? [];
  return date ? `${date}T${clock}${hours}:${minutes}` : given;
}

/** An ISO 8601 time with any offset, within what a DATETIME can hold. */
export const instant = z
  .string()
  .trim()
  .toUpperCase()
  .overwrite(toRfc3339)
  .meta({ format: 'date-time' })
  .pipe(
    z.union(
      [z.iso.datetime({ offset: true }), z.iso.datetime({ offset: true, precision: -1 })],
      'Must be an ISO 8601 time with an offset, such as 2030-01-31T09:00:00Z or 2030-01-31T10:00:00+01:00',
    ),
  )
  .transform((value) => new Date(value))
  .refine(
    (time) => time.getUTCFullYear() >= 1970 && time.getUTCFullYear() <= 9999,
    'Must lie between the years 1970 and 9999',
  );

/** A time in a response: a `Date` in code, and UTC text on the wire. */
export const time = z.custom<Date>().meta({ type: 'string', format: 'date-time' });

/** For a route that takes no body, so that a field sent to it is refused, not ignored. */
export const noBody = z.strictObject({}).optional();
