import { Injectable } from '@nestjs/common';
import { Caches } from '../../common/cache/index.js';
import { Counters, defineCounter } from '../../common/counting/index.js';
import { CachedForDisplay } from '../../common/display-cache/index.js';
import {
  isVisible,
  type LeaderboardQuery,
  productCache,
  ProductsService,
} from '../products/index.js';
import type { Leader, Stats } from './view.schemas.js';

const views = defineCounter({ name: 'views', ranked: true });

/** How far down the ranking to look when its top is mostly drafts and deleted products. */
const DEEPEST_RANK = 1_000;

/** Counts views of products, and reads their totals and their ranking. */
@Injectable()
export class ViewsService {
  constructor(
    private readonly counters: Counters,
    private readonly products: ProductsService,
    private readonly caches: Caches,
  ) {}

  /** Counts a view. Rejects with a 404 if there is no such product, or it is a draft. */
  record(productId: number, visitorId?: string | number | null): Promise<void> {
    const count = () =>
      visitorId == null
        ? this.counters.add(views, productId)
        : this.counters.addVisit(views, productId, visitorId);
    // This is the busiest write, so it does not await a product that is already in memory.
    if (isVisible(this.caches.peek(productCache, productId))) return count();
    return this.products.getVisible(productId).then(count);
  }

  async stats(productId: number): Promise<Stats> {
    await this.products.getVisible(productId);
    const [visitors, total] = await Promise.all([
      this.counters.visitors(views, productId),
      this.counters.total(views, productId),
    ]);
    // The number of visitors is an estimate, and could exceed the number of views.
    return { views: total, uniqueVisitors: Math.min(visitors, total) };
  }

  /** The view counts may lag. The products' names and visibility are always current. */
  async leaderboard({ period, limit }: LeaderboardQuery): Promise<Leader[]> {
    const leaders = await this.visibleAmongTop(period, 2 * limit);
    const isCrowdedOut = leaders.visible.length < limit && leaders.mayBeMore;
    const { visible } = isCrowdedOut ? await this.visibleAmongTop(period, DEEPEST_RANK) : leaders;
    return visible.slice(0, limit);
  }

  private async visibleAmongTop(period: LeaderboardQuery['period'], depth: number) {
    const ranking = new Map(await this.ranking(period, depth));
    const products = await this.products.findVisible([...ranking.keys()]);
    return {
      visible: products.map(({ id, name }) => ({
        productId: id,
        name,
        views: ranking.get(id) ?? 0,
      })),
      mayBeMore: ranking.size === depth,
    };
  }

  @CachedForDisplay()
  private async ranking(
    period: LeaderboardQuery['period'],
    limit: number,
  ): Promise<[productId: number, views: number][]> {
    const top = await this.counters.top(views, { period, limit });
    return top.map(({ key, total }) => [Number(key), total]);
  }
}
