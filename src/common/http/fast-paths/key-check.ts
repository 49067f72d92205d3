import { z } from 'zod';
import { idInUrl } from '../fields.js';
import { isPlainId } from '../plain-id.js';
import type { Parameter } from './route.js';

/**
 * Returns a test of whether the parameter's schemas pass its text to the handler as the same key.
 * If a schema refuses or changes the text, the entry cached under that text is not what the handler
 * would return.
 */
export function keyCheckOf(parameters: readonly Parameter[]): (text: string) => boolean {
  const schemas = parameters.flatMap(({ schema }) => schema ?? []);
  const isKept = (text: string) => schemas.every((schema) => keeps(schema, text));
  return schemas.every((schema) => schema === idInUrl)
    ? (text) => isPlainId(text) || isKept(text)
    : isKept;
}

function keeps(schema: z.ZodType, text: string): boolean {
  try {
    const { data } = z.safeParse(schema, text);
    return typeof data === 'number' || typeof data === 'bigint'
      ? String(data) === text
      : data === text;
  } catch {
    // The schema throws again in Nest's pipeline, which answers with that error.
    return false;
  }
}
