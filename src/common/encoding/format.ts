/**
 * A value that MessagePack cannot encode exactly is stored as an array whose first element is one
 * of these tags, or a class's name. The numbers are stored, so never change or reuse one.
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
  /** Text with a lone surrogate or a leading byte order mark, which would not survive UTF-8. */
  utf16: 9,
  /** Followed by the names of a class and of its static field. */
  constant: 10,
} as const;
