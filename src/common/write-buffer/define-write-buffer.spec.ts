import { defineWriteBuffer } from './define-write-buffer.js';

it.each([
  [{ name: 'a{b}' }, 'letters, digits and dashes'],
  [{ maxBacklog: 0 }, 'maxBacklog of write buffer "likes"'],
  [{ maxBatch: 1.5 }, 'maxBatch'],
  [{ drainAt: NaN }, 'drainAt'],
  [{ drainAfter: -1 }, 'drainAfter'],
  [{ drainTimeout: 0 }, 'drainTimeout'],
  [{ isolation: 'SNAPSHOT' as const }, 'isolation'],
])('refuses %j by name', (options, message) => {
  expect(() => defineWriteBuffer({ name: 'likes', key: String, ...options })).toThrow(message);
});
