import { countReplicas, hasAppendOnlyFile } from './durability-check.js';

const info = (replicas: number) => 'slave0:port=6380,state=online\r\n'.repeat(replicas);

it('expects a replica that has left for 10 s, and one that has joined at once', () => {
  const both = countReplicas(info(2), countReplicas(info(1), undefined, 0), 1_000);
  expect(both.expected).toBe(2);
  const missed = countReplicas(info(1), both, 10_999);
  expect(missed).toMatchObject({ online: 1, expected: 2 });
  expect(countReplicas(info(1), missed, 11_000)).toMatchObject({ online: 1, expected: 1 });
});

it('trusts an append-only file through a rewrite only if it has been seen whole', () => {
  const rewriting = 'aof_enabled:1\r\naof_rewrite_in_progress:1\r\n';
  expect(hasAppendOnlyFile(rewriting, false)).toBe(false);
  expect(hasAppendOnlyFile(rewriting, true)).toBe(true);
  expect(hasAppendOnlyFile('aof_enabled:0\r\n', true)).toBe(false);
});
