import { isDeepStrictEqual } from 'node:util';

/** A change for the record. Where it has both a `before` and an `after`, only what differs is kept. */
export interface AdminChange {
  /** Such as `product.update`, in at most 64 characters. */
  readonly action: string;
  /** Such as `product:7`, in at most 128 characters. */
  readonly resource: `${string}:${string | number}`;
  /** The fields as they were under the change's lock. Leave it out for something new. */
  readonly before?: object | null;
  /** Leave it out for something that is deleted. */
  readonly after?: object | null;
  /** The fields that hold a user's personal data. Erasing that user sets them to null. */
  readonly personal?: { readonly userId: number; readonly fields: readonly string[] };
  /** For work that is shared by several requests. Default: `AdminEvents.currentActor()`. */
  readonly actor?: string;
}

type Fields = Record<string, unknown>;

export interface Sides {
  readonly before: Fields | null;
  readonly after: Fields | null;
}

/** What is stored of a change. */
export interface Content {
  /** With null in place of each personal value. */
  readonly fields: Sides;
  /** The personal values, or null if there are none or they have been erased. */
  readonly personal: Sides | null;
}

/** Catches a whole row that is passed with its `passwordHash` or `accessToken`. */
const SECRET = /(password|secret|token|hash)$/i;

/** Returns `undefined` if nothing has changed. */
export function contentOf(change: AdminChange): Content | undefined {
  const sides = differences(change);
  if (!sides) return undefined;
  const shown = mapSides(sides, (name, value) => (SECRET.test(name) ? '(hidden)' : value));
  const names = change.personal?.fields ?? [];
  const hasValue = (name: string) => (shown.before?.[name] ?? shown.after?.[name]) != null;
  if (!names.some(hasValue)) return { fields: shown, personal: null };
  return {
    fields: mapSides(shown, (name, value) => (names.includes(name) ? null : value)),
    personal: mapSides(shown, (name, value) =>
      names.includes(name) && value !== null ? value : undefined,
    ),
  };
}

/** Puts the personal values back among the others. */
export function sidesOf({ fields, personal }: Content): Sides {
  return {
    before: fields.before && { ...fields.before, ...personal?.before },
    after: fields.after && { ...fields.after, ...personal?.after },
  };
}

function differences(change: AdminChange): Sides | undefined {
  const { before = null, after = null } = change as Partial<Sides>;
  if (!before || !after) return { before, after };
  const changed = mapSides({ before, after }, (name, value) =>
    isSame(before[name], after[name]) ? undefined : value,
  );
  return isEmpty(changed) ? undefined : changed;
}

/** Most fields of a change are the very same value, which needs no deep comparison. */
function isSame(a: unknown, b: unknown): boolean {
  return Object.is(a, b) || isDeepStrictEqual(a, b);
}

/** Replaces each value on both sides, and leaves out those that become `undefined`. */
function mapSides(sides: Sides, replace: (name: string, value: unknown) => unknown): Sides {
  const map = (fields: Fields) => {
    const mapped: Fields = {};
    for (const name of Object.keys(fields)) {
      const value = replace(name, fields[name]);
      if (value !== undefined) mapped[name] = value;
    }
    return mapped;
  };
  return { before: sides.before && map(sides.before), after: sides.after && map(sides.after) };
}

function isEmpty({ before, after }: Sides): boolean {
  return Object.keys({ ...before, ...after }).length === 0;
}
