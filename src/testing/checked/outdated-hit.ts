// The errors with which a hit rejects when its loader no longer agrees with it.
import type { CacheDefinition } from '../../common/cache/index.js';
import { describeError } from '../../common/observability/index.js';
import { describeDifferences } from './differences.js';

export function loaderDiffers(
  cache: CacheDefinition,
  keyId: string,
  cached: unknown,
  loaded: unknown,
): Error {
  return new Error(messageOf(cache, [keyId], describeDifferences(cached, loaded)));
}

export function loaderThrows(cache: CacheDefinition, keyIds: string[], cause: unknown): Error {
  const finding = `its loader now throws: ${describeError(cause)}`;
  return new Error(messageOf(cache, keyIds, [finding]), { cause });
}

function messageOf(cache: CacheDefinition, keyIds: string[], findings: string[]): string {
  // An id that begins with ~ is a serialized key, which has its own quotes.
  const keys = keyIds.map((id) => (id.startsWith('~') ? id.slice(1) : JSON.stringify(id)));
  return [
    `The cache "${cache.name}" holds an outdated value for the key ${keys.join(' or ')}:`,
    ...findings.map((finding) => `  ${finding}`),
    adviceFor(cache),
    'If nothing was written, the loader depends on more than its key, such as the time or a tenant.',
  ].join('\n');
}

function adviceFor({ tables, customTagsOf }: CacheDefinition): string {
  if (tables.length > 0) {
    return (
      'Add @DelayedEvict() to the method that wrote. Without it, production evicts a change to ' +
      `${tables.join(' or ')} within 2 s, so a read straight after the write may get the old value. ` +
      'If that is acceptable, or another program writes, await settle(app) after the write.'
    );
  }
  const orTags = customTagsOf ? ", or @DelayedEvict({ tags }) with one of the entry's tags" : '';
  return (
    `Add @DelayedEvict(cache) for this key to the method that wrote${orTags}. ` +
    'Or give the cache a dependsOn, and that method @DelayedEvict().'
  );
}
