import type { FastifyRequest } from 'fastify';

/**
 * Text that is equal for two requests only if their path parameters and queries are. The URL would
 * not do, since a hook may have changed those. `undefined` if one holds anything but text.
 */
export function requestKey({ params, query }: Pick<FastifyRequest, 'params' | 'query'>) {
  const ofPath = spell(params);
  const ofQuery = spell(query);
  return ofPath === undefined || ofQuery === undefined ? undefined : `${ofPath}?${ofQuery}`;
}

/** Each piece of text follows its length, so that no text can pass for several pieces. */
function spell(fields: unknown): string | undefined {
  if (typeof fields !== 'object' || fields === null || Symbol.iterator in fields) return undefined;
  let text = '';
  for (const name in fields) {
    const value = (fields as Record<string, unknown>)[name];
    text += `${name.length}:${name}`;
    if (typeof value === 'string') text += `${value.length}:${value}`;
    else if (isListOfText(value)) text += JSON.stringify(value);
    else return undefined;
  }
  return text;
}

function isListOfText(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}
