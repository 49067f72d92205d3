import { mayWrite } from './may-write.js';

it.each([
  'SELECT 1',
  ' (select 1) UNION (select 2)',
  '/* list */ -- all\nSELECT * FROM notes FOR UPDATE',
  'WITH last_update AS (SELECT 1) SELECT * FROM last_update FOR UPDATE',
  'START TRANSACTION',
  'SELECT 1; SELECT 2;',
  'SET TRANSACTION ISOLATION LEVEL SERIALIZABLE',
])('knows that %j changes no row', (sql) => expect(mayWrite(sql)).toBe(false));

it.each([
  'INSERT INTO notes SELECT 1',
  '/* a */ UPDATE /* b */ select_list SET a = 1',
  '/* a */ INSERT INTO notes /* b */ SELECT 1',
  'WITH old AS (SELECT 1 AS id) DELETE FROM notes WHERE id IN (SELECT id FROM old)',
  'CALL tidy()',
  'SET @a = 1; UPDATE notes SET a = @a',
  'SET STATEMENT max_statement_time = 1 FOR DELETE FROM notes',
  'TRUNCATE notes',
  '',
])('takes %j for a write', (sql) => expect(mayWrite(sql)).toBe(true));
