import { isUnreachable } from './errors.js';

it.each([
  ['too many connections', true, { errno: 1040, sqlState: '08004', fatal: true }],
  ["an account's limit on connections", true, { errno: 1226, sqlState: '42000', fatal: true }],
  ['a wrong password', false, { errno: 1045, sqlState: '28000', fatal: true }],
])('counts %s as worth waiting out: %s', (_, expected, error) => {
  expect(isUnreachable(error)).toBe(expected);
});
