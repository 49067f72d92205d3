import { fields } from 'breakwater/modules';
import { z } from 'zod';

const day = z
  .string()
  .trim()
  .pipe(z.iso.date('Must be a date, such as 2030-01-31'))
  .refine((given) => given >= '1970', 'Must be in 1970 or later');

const month = z
  .string()
  .trim()
  .regex(/^[12]\d{3}-(0[1-9]|1[0-2])$/, 'Must be a month, such as 2030-01');

export const standingSchema = z.object({
  today: z.iso.date(),
  checkedInToday: z.boolean(),
  streak: z.int(),
});
export type Standing = z.output<typeof standingSchema>;

export const checkInSchema = standingSchema.extend({ pointsGranted: z.int() });
export type CheckIn = z.output<typeof checkInSchema>;

export const monthQuery = z.strictObject({ month: month.optional() });
export type MonthQuery = z.output<typeof monthQuery>;

export const monthSchema = standingSchema.extend({
  month: z.string(),
  days: z.array(z.iso.date()),
});
export type Month = z.output<typeof monthSchema>;

export const makeUpBody = z.strictObject({ day });
export type MakeUpBody = z.output<typeof makeUpBody>;

/** Its id is its day. */
export const makeUpSchema = z.object({ id: z.iso.date(), streak: z.int() });
export type MakeUp = z.output<typeof makeUpSchema>;

export const dayQuery = makeUpBody.partial();
export type DayQuery = z.output<typeof dayQuery>;

export const activeSchema = z.object({ day: z.iso.date(), count: z.int() });
export type Active = z.output<typeof activeSchema>;

export const onlineSchema = z.object({ count: z.int(), ids: z.array(fields.id) });
