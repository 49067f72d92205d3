import { Injectable } from '@nestjs/common';
import { Caches } from '../../../common/cache/index.js';
import { caseOf, Database, Transactional } from '../../../common/database/index.js';
import { Shutdown } from '../../../common/lifecycle/index.js';
import { Metrics, type Tally } from '../../../common/observability/index.js';
import { type Offer, TurnOrders } from '../../orders/index.js';
import { ProductsService, windowState } from '../../products/index.js';
import { type Line, LineTable } from '../line-table.js';
import { entryKey, storedEntries } from '../watching/entries.cache.js';
import { Candidates } from './candidates.js';
import { type Pace, paceOf } from './pace.js';
import { type TurnResults, Turns } from './turns.js';

/** After this long, other lines get their share of the connections. */
const TIME_SLICE_MS = 2_000;

/**
 * Gives turns in order of place. A round holds the locks of the sale's products, so the stock cannot
 * change between choosing the entrants and placing their orders, and any instance may serve.
 */
@Injectable()
export class Serving {
  private readonly turnsGiven: Tally;
  private readonly passedOver: Tally;

  constructor(
    private readonly database: Database,
    private readonly lines: LineTable,
    private readonly products: ProductsService,
    private readonly orders: TurnOrders,
    private readonly candidates: Candidates,
    private readonly turns: Turns,
    private readonly caches: Caches,
    private readonly shutdown: Shutdown,
    metrics: Metrics,
  ) {
    this.turnsGiven = metrics.counter({ name: 'line_turns_total', help: 'Turns that lines gave.' });
    this.passedOver = metrics.counter({
      name: 'line_passed_over_total',
      help: 'Entrants who were refused when their turn came.',
    });
  }

  /** Throws if it can serve nobody but those for whom a hook fails. */
  async run(productId: number, onProgress: () => void): Promise<void> {
    const until = performance.now() + TIME_SLICE_MS;
    while (!this.shutdown.signal.aborted && performance.now() < until) {
      const { served = [], passedOver = [], failed = [] } = (await this.round(productId)) ?? {};
      this.turnsGiven.add(served.length);
      this.passedOver.add(passedOver.length);
      if (served.length + passedOver.length > 0) onProgress();
      else if (!failed[0]) return;
      else
        throw new Error(`The turn of user ${failed[0].candidate.userId} failed`, {
          cause: failed[0].error,
        });
    }
  }

  @Transactional()
  private async round(productId: number): Promise<TurnResults | undefined> {
    // The parent's lock comes first, so that no variant is added after they are listed.
    const own = await this.orders.lock([productId]);
    const sale = own.get(productId);
    const offers = sale?.hasVariants
      ? await this.orders.lock([productId, ...(await this.products.variantIds(productId))])
      : own;
    const line = await this.lines.lock(productId);
    if (line.phase !== 'drawn' || !isOpen(sale, line.now)) return undefined;
    const pace = paceOf(sale.admitPerMinute, line.pacedMs, line.now.getTime());
    if (pace.allowed === 0) return undefined;

    const results = await this.turns.give(
      productId,
      await this.candidates.first(line, offers),
      pace.allowed,
    );
    await this.record(line, results, pace);
    return results;
  }

  private async record(line: Line, { served, passedOver }: TurnResults, pace: Pace): Promise<void> {
    const { productId } = line;
    const ended = [...served.map(({ candidate }) => candidate), ...passedOver];
    if (ended.length === 0) return;
    const orderIds = new Map<number, string | null>(ended.map(({ place }) => [place, null]));
    for (const { candidate, orderId } of served) orderIds.set(candidate.place, orderId);
    const [orderId, parameters] = caseOf('place', orderIds, 'NULL');
    // MySQL assigns from left to right, so `state` sees the new `order_id`.
    await this.database.execute(
      `UPDATE line_places FORCE INDEX (PRIMARY)
       SET order_id = ${orderId}, state = IF(order_id IS NULL, 'passed_over', 'served')
       WHERE product_id = ? AND place IN (?)`,
      [...parameters, productId, [...orderIds.keys()]],
    );
    await this.lines.update(productId, {
      served: line.served + served.length,
      reached: Math.max(line.reached, ...orderIds.keys()),
      pacedMs: pace.after(served.length),
    });
    await this.caches.evict(
      storedEntries,
      ...ended.map(({ userId }) => entryKey(productId, userId)),
    );
  }
}

function isOpen(sale: Offer | undefined, now: Date): sale is Offer {
  if (sale?.allocation !== 'line' || sale.status !== 'live' || !sale.saleWindow) return false;
  return windowState(sale.saleWindow, now) === 'open';
}
