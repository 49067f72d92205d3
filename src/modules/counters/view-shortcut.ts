import { Injectable } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Caches } from '../../common/cache/index.js';
import { sendProblem, type Shortcut } from '../../common/http/index.js';
import { isVisible, productCache } from '../products/index.js';
import { viewSchema } from './view.schemas.js';
import { ViewsService } from './views.service.js';

/** Counts a valid view of a product that is in L1. Every other request goes on to the controller. */
@Injectable()
export class ViewShortcut implements Shortcut {
  constructor(
    private readonly caches: Caches,
    private readonly views: ViewsService,
  ) {}

  tryAnswer({ params, body }: FastifyRequest, reply: FastifyReply): boolean {
    const view = body === undefined ? undefined : viewSchema.safeParse(body);
    // An id that is not written as the cache has it simply misses.
    const { id } = params as { id: string };
    const product = this.caches.peek(productCache, id as unknown as number);
    if (view?.error || !isVisible(product)) return false;

    this.views
      .count(product, view?.data?.visitorId)
      .then(() => void reply.code(204).send())
      .catch((error: unknown) => sendProblem(reply, error));
    return true;
  }
}
