import { Tag } from './format.js';

/** A value may use data as field names, so the table is bounded. Other names stay as text. */
export const MOST_NAMES = 1_000;
const LONGEST_NAME = 64;

/**
 * Numbers the field names in flattened values. Values of one kind repeat the same names, which are
 * about half of their bytes. The numbers mean nothing to another table, so they are never stored.
 */
export class FieldNames {
  private readonly names: string[] = [];
  private readonly numbers = new Map<string, number>();

  /** Replaces names with numbers, in place. */
  abbreviate(flat: unknown): void {
    replaceNames(flat, (name) => (typeof name === 'string' ? (this.numberOf(name) ?? name) : name));
  }

  /** Undoes `abbreviate`, in place. */
  expand(flat: unknown): void {
    replaceNames(flat, (name) => (typeof name === 'number' ? this.names[name] : name));
  }

  private numberOf(name: string): number | undefined {
    const { names, numbers } = this;
    if (!numbers.has(name) && names.length < MOST_NAMES && name.length <= LONGEST_NAME) {
      numbers.set(name, names.push(name) - 1);
    }
    return numbers.get(name);
  }
}

function replaceNames(flat: unknown, replace: (name: unknown) => unknown): void {
  if (!Array.isArray(flat)) return;
  const tag: unknown = flat[0];
  // After the tag, these have names and values in turn.
  const hasFields = tag === Tag.object || tag === Tag.withoutPrototype || typeof tag === 'string';
  for (let index = 1; index < flat.length; index++) {
    if (hasFields && index % 2 === 1) flat[index] = replace(flat[index]);
    else replaceNames(flat[index], replace);
  }
}
