import { instant } from './fields.js';

it.each([
  '2030-01-31T09:00:00Z',
  '2030-01-31t09:00z',
  '2030-01-31T10:00:00+01:00',
  '2030-01-31T10:00:00+0100',
  '2030-01-31T03:30:00.000-0530',
  '2030-01-31T10:00+01',
  '2030-01-31 09:00:00+00',
  '2030-01-31 10:00:00 +0100',
])('reads %s as 09:00 UTC', (given) => {
  expect(instant.parse(given)).toEqual(new Date('2030-01-31T09:00:00Z'));
});

it.each(['2030-01-31T09:00:00', '2030-01-31 09:00', '2030-01-31', '2030-02-30T09:00:00Z'])(
  'refuses %s, and shows what is wanted',
  (given) => {
    expect(instant.safeParse(given).error?.issues[0]?.message).toContain('with an offset');
  },
);
