import { applyDecorators, RequestMethod } from '@nestjs/common';
import { type CacheDefinition, Caches } from '../../cache/index.js';
import { WithEtag } from '../etag.js';
import { ReadyMadeAnswers } from './ready-made-answers.js';
import { MarkShortcut } from './shortcut.decorator.js';

export interface ReadyMadeOptions<Value> {
  /** The path parameter that is the cache's key. Default: `id`. */
  readonly param?: string;
  /**
   * The body that the handler gives for a cached value, or `undefined` to leave the request to the
   * handler, as for a draft. It must depend on nothing but the value. Default: the value itself.
   */
  readonly body?: (value: Value) => object | undefined;
}

/**
 * Answers a public GET from the cache's own in-process entry, with a body and an `ETag` that are
 * made once, before Nest's pipeline runs. When there is no such entry, the handler runs as usual.
 * A route with guards, interceptors or headers of its own is refused at start-up.
 *
 * @example
 * @Get(':id')
 * @Public()
 * @ReadyMade(articles, { body: (article) => (article.isDraft ? undefined : article) })
 * find(@IdParam() id: number) { … }
 */
export function ReadyMade<Key, Value extends object>(
  cache: CacheDefinition<Key, Value>,
  { param = 'id', body = (value) => value }: ReadyMadeOptions<Value> = {},
): MethodDecorator {
  return applyDecorators(
    WithEtag(),
    MarkShortcut({
      decorator: 'ReadyMade',
      onlyFor: RequestMethod.GET,
      create: (providers) =>
        new ReadyMadeAnswers(providers.get(Caches, { strict: false }), cache, param, body),
    }),
  );
}
