import fc from 'fast-check';
import { Problem } from '../../common/http/index.js';
import { assertConsistent, type KnownUser, newcomers, planImport } from './import-plan.js';

const entry = (email, externalId?) => ({ email, externalId, nickname: 'New' });
const user = (id, emailKey, externalId: any = null, origin: any = 'import'): KnownUser => ({
  id,
  emailKey,
  externalId,
  origin,
  nickname: 'Old',
});

/** An import on a table in memory: the users that it returns, and the table afterwards. */
function run(entries, table: KnownUser[]) {
  assertConsistent(entries);
  const fresh = newcomers(entries, table);
  const known = [...table, ...fresh.map((one, at) => user(100 + at, one.email, one.externalId))];
  const { users, changed } = planImport(entries, known);
  const after = known.map((row) => changed.find(({ id }) => id === row.id) ?? row);
  return { ids: users.map(({ id }) => id), after };
}

it('makes one user of an email that a request repeats, with the external id of either', () => {
  expect(run([entry('a'), entry('a', 'x'), entry('a')], [])).toEqual({
    ids: [100, 100, 100],
    after: [user(100, 'a', 'x')],
  });
});

it('gives the new email of a user who moves to that user, wherever it stands', () => {
  expect(run([entry('b'), entry('b', 'x')], [user(1, 'a', 'x')]).ids).toEqual([1, 1]);
});

it.each([
  ['belongs to another external id', [user(1, 'a', 'y')]],
  ['belongs to someone other than the external id', [user(1, 'a'), user(2, 'b', 'x')]],
  ['was taken by public sign-up', [user(1, 'a', null, 'signup')]],
])('refuses an email that %s', (_, table) => {
  expect(() => run([entry('a', 'x')], table)).toThrow('belongs to another account');
});

it('refuses, or gives each entry its own user and leaves nothing for a repeat to do', () => {
  const email = fc.constantFrom(...'abcdef');
  const externalId = fc.option(fc.constantFrom(...'wxyz'), { freq: 2 });
  const requests = fc.array(fc.array(fc.tuple(email, externalId), { maxLength: 4 }));
  const holds = (imports) => {
    let table = [user(0, 'f', null, 'signup')];
    for (const pairs of imports) {
      const entries = pairs.map(([address, id]) => entry(address, id));
      let result;
      try {
        result = run(entries, table);
      } catch (error) {
        if (error instanceof Problem) continue;
        throw error;
      }
      const rows = result.ids.map((id) => result.after.find((row) => row.id === id));
      expect(rows).toMatchObject(
        pairs.map(([emailKey, id]) => ({
          emailKey,
          origin: 'import',
          ...(id && { externalId: id }),
        })),
      );
      const keys = result.after.flatMap((row) => [row.emailKey, row.externalId]).filter(Boolean);
      expect(new Set(keys).size).toBe(keys.length);
      expect(run(entries, result.after)).toEqual(result);
      table = result.after.map((row, id) => ({ ...row, id }));
    }
  };
  fc.assert(fc.property(requests, holds), { seed: 1, numRuns: 200 });
});
