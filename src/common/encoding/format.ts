/**
 * Whatever MessagePack cannot carry as it is becomes a list that begins with one of these, or with
 * the name of a class. They are stored, so a number keeps its meaning.
 */
export const Tag = {
  object: 0,
  array: 1,
  map: 2,
  set: 3,
  date: 4,
  bigint: 5,
  /** Followed by the encoding's name and its data. */
  registered: 6,
  withoutPrototype: 7,
  negativeZero: 8,
  /** Text with half a surrogate pair or a leading byte order mark, which UTF-8 decoders lose. */
  utf16: 9,
  /** Followed by the names of a class and of its static field. */
  constant: 10,
} as const;
