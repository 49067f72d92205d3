/**
 * A name becomes part of Redis keys, log records and metric labels, so few characters are allowed.
 */
export function assertName(name: string, of: string): void {
  if (typeof name === 'string' && /^[a-z][\w-]{0,63}$/i.test(name)) return;
  throw new TypeError(
    `The name of a ${of} is a letter and up to 63 letters, digits, - or _, not "${name}".`,
  );
}
