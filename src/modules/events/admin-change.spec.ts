import { type AdminChange, contentOf, sidesOf } from './admin-change.js';

const contentFor = (change: Partial<AdminChange>) =>
  contentOf({ action: 'thing.update', resource: 'thing:1', ...change });

it('keeps only the fields that differ, comparing times and objects by value', () => {
  const same = () => ({ at: new Date(5), tags: { a: [1] } });
  expect(
    contentFor({ before: { ...same(), n: 1 }, after: { ...same(), n: null, reason: 'Why' } }),
  ).toEqual({
    fields: { before: { n: 1 }, after: { n: null, reason: 'Why' } },
    personal: null,
  });
  expect(contentFor({ before: same(), after: { ...same(), absent: undefined } })).toBeUndefined();
});

it.each([
  [{ after: { n: null } }, { before: null, after: { n: null } }],
  [{ before: { n: 1 } }, { before: { n: 1 }, after: null }],
  [{}, { before: null, after: null }],
])('keeps all of a change that lacks a side: %j', (change, fields) => {
  expect(contentFor(change)?.fields).toEqual(fields);
});

it('shows that a secret has changed, but not its value', () => {
  const after = { passwordHash: 'new', token: 'new', hashtags: 'kept' };
  expect(contentFor({ before: { passwordHash: 'old' }, after })?.fields).toEqual({
    before: { passwordHash: '(hidden)' },
    after: { passwordHash: '(hidden)', token: '(hidden)', hashtags: 'kept' },
  });
});

it('sets a personal value apart when it is removed', () => {
  const sides = { before: { email: 'ada@example.com' }, after: { email: null } };
  expect(contentFor({ ...sides, personal: { userId: 3, fields: ['email'] } })).toEqual({
    fields: { before: { email: null }, after: { email: null } },
    personal: { before: sides.before, after: {} },
  });
});

it('sets personal values apart, so that without them the fields read as null', () => {
  const sides = { before: { email: null, n: 1 }, after: { email: 'ada@example.com', n: 2 } };
  const content = contentFor({ ...sides, personal: { userId: 3, fields: ['email'] } })!;
  expect(sidesOf(content)).toEqual(sides);
  expect(sidesOf({ ...content, personal: null })).toEqual({
    before: { email: null, n: 1 },
    after: { email: null, n: 2 },
  });
});
