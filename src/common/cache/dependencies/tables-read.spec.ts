import { tablesReadBy } from './tables-read.js';

it.each([
  ['SELECT 1', []],
  ['SELECT NOW() FROM DUAL', []],
  [
    'SELECT `A`.`id` AS `A_id` FROM `Articles` `A` LEFT JOIN `users` `u` ON `u`.`id` = 1',
    ['articles', 'users'],
  ],
  ['SELECT users, comments FROM articles ORDER BY users, comments', ['articles']],
  ['SELECT * FROM a, b AS x, other.c WHERE 1', ['a', 'b', 'other.c']],
  [
    'SELECT * FROM a JOIN b USING (x, y), c STRAIGHT_JOIN d ON COALESCE(e, f)',
    ['a', 'b', 'c', 'd'],
  ],
  ['SELECT * FROM ((a JOIN b ON 1) LEFT JOIN (c, d) ON 1)', ['a', 'b', 'c', 'd']],
  ['SELECT (SELECT COUNT(*) FROM b), x FROM a WHERE id IN (SELECT id FROM c)', ['b', 'a', 'c']],
  ['SELECT * FROM (SELECT x, y FROM a) AS t, b', ['a', 'b']],
  ['SELECT x FROM a UNION SELECT y, z FROM b', ['a', 'b']],
  ["SELECT EXTRACT(YEAR FROM born), TRIM('x' FROM name) FROM a", ['a']],
  ["SELECT 'it''s FROM x', \"\\\" FROM y\" FROM /* z, */ a -- , b\n# , c\n", ['a']],
  ['WITH RECURSIVE t (n) AS (SELECT 1 FROM a), u AS (SELECT 2) SELECT * FROM t, u, b', ['a', 'b']],
  ['WITH users AS (SELECT * FROM users WHERE active) SELECT * FROM users', ['users']],
  ['SELECT * FROM a USE INDEX FOR ORDER BY (i, j), b FORCE INDEX FOR JOIN (k), c', ['a', 'b', 'c']],
  ["SELECT * FROM a, JSON_TABLE(a.x, '$' COLUMNS (n INT PATH '$')) AS j", ['a']],
  ['SELECT a.from, b.order FROM a JOIN b ON a.group = b.limit JOIN c', ['a', 'b', 'c']],
  ['SELECT * FROM a FOR SYSTEM_TIME ALL JOIN b', ['a', 'b']],
  ['SELECT * FROM a WHERE id IN (TABLE b)', ['a', 'b']],
  ['SELECT STRAIGHT_JOIN x FROM a FOR UPDATE OF a, b', ['a']],
])('%s reads %j', (sql, tables) => {
  expect(tablesReadBy(sql)).toEqual(tables);
});
