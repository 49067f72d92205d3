import { z } from 'zod';
import { idInUrl } from '../fields.js';
import { isPlainId } from '../plain-id.js';
import type { Parameter } from './route.js';

/**
 * Tells whether the text of a path parameter reaches the handler as that same key. If a schema
 * refuses it or maps it to another, the cache's entry for the text is not the handler's answer.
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
