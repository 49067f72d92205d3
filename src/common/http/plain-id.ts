const PLAIN_ID = /^[1-9]\d{0,14}$/;

/** Whether `fields.idInUrl` is sure to accept the value. This test is faster than that schema. */
export function isPlainId(value: unknown): value is string {
  return typeof value === 'string' && PLAIN_ID.test(value);
}
