import { Inject, Injectable } from '@nestjs/common';
import { isDuplicateKey } from '../../../common/database/index.js';
import { CONFIG, type Config } from '../../../config.js';
import { OrderCoupons, RewardsService } from '../../rewards/index.js';
import { Bookkeeper } from '../bookkeeper.js';
import type { BatchWork } from '../committing/batch-transaction.js';
import type { RowLock } from '../committing/row-locks.js';
import { OrderTable, type UnsavedOrder } from '../order-table.js';
import type { Order } from '../order.js';
import type { Refusal } from '../refusals.js';
import { allocate, type Facts, isAllocation, type Verdict } from './allocate.js';
import { Rulings } from './before-orders.js';
import { HeldOrders } from './held-orders.js';
import type { Offers } from './offers.js';
import type { OrderRequest } from './order-request.js';
import { type Buyers, PlacementReads } from './placement-reads.js';
import { isSoldOut, StockForecast } from './stock-forecast.js';

export interface Placement {
  readonly order: Order;
  readonly replayed: boolean;
}

export type PlacementResult = Placement | Refusal | Error;

/** Decides and writes a batch of orders, of any products. */
@Injectable()
export class PlacementWriter implements BatchWork<OrderRequest, PlacementResult> {
  private readonly forecast = new StockForecast();

  constructor(
    private readonly reads: PlacementReads,
    private readonly rulings: Rulings,
    private readonly table: OrderTable,
    private readonly bookkeeper: Bookkeeper,
    private readonly coupons: OrderCoupons,
    private readonly rewards: RewardsService,
    @Inject(CONFIG) private readonly config: Config,
  ) {}

  /** A parent's lock guards the capacity and the limits that its variants share. */
  locksOf({ productIds, couponId, points, userId }: OrderRequest): RowLock[] {
    const locks = productIds.map((id): RowLock => `product:${id}`);
    if (couponId !== null) locks.push(`coupon:${couponId}`);
    if (points > 0) locks.push(`points:${userId}`);
    return locks;
  }

  /** Another batch has committed the same idempotency key, for other products. */
  isRace(error: unknown): boolean {
    return isDuplicateKey(error, 'orders_once');
  }

  /**
   * Answers the requests for which the stock is too low, with no lock and no write. It never refuses
   * a retry whose first attempt is being committed. Until that commit the stock still fits the
   * retry, which goes on to wait for the lock. After it, the read of the orders finds the order,
   * since that read follows the read of the stock.
   */
  async answerEarly(requests: OrderRequest[]): Promise<Map<OrderRequest, PlacementResult>> {
    const doubtful = requests.filter((request) => this.forecast.mayBeSoldOut(request));
    if (doubtful.length === 0) return new Map();
    const offers = await this.readOffers(doubtful);
    const soldOut = doubtful.filter((request) => isSoldOut(request, offers));
    if (soldOut.length === 0) return new Map();
    const facts = await this.readFacts(soldOut, offers);
    const verdicts = allocate(facts, soldOut);
    return new Map(soldOut.map((one, at) => [one, toResult(one, verdicts[at]!, facts.earlier)]));
  }

  async write(requests: OrderRequest[]): Promise<PlacementResult[]> {
    const basics = await this.readFacts(requests, await this.readOffers(requests));
    const facts = await this.withAllowances(basics, requests);
    const rulings = await this.rulings.on(requests, facts);
    // Skip callers that timed out: their retry may already have been told "sold out".
    const awaited = requests.filter(({ caller }) => !caller?.gone);
    const verdicts = allocate({ ...facts, rulings }, awaited);
    const byKey = await this.save(awaited, verdicts, basics);

    let next = 0;
    return requests.map((request) =>
      request === awaited[next]
        ? toResult(request, verdicts[next++]!, byKey)
        : { code: 'abandoned' },
    );
  }

  private async readOffers(requests: readonly OrderRequest[]): Promise<Offers> {
    const offers = await this.reads.offers(requests);
    this.forecast.record(offers);
    return offers;
  }

  private async readFacts(requests: readonly OrderRequest[], offers: Offers) {
    const pointValueCents = this.config.POINT_VALUE_CENTS;
    return { ...(await this.reads.buyers(requests)), offers, pointValueCents };
  }

  /** Adds what each buyer has bought and can spend. Each part is read only if a request needs it. */
  private async withAllowances(facts: Facts, requests: readonly OrderRequest[]): Promise<Facts> {
    const spenders = requests.filter(({ points }) => points > 0).map(({ userId }) => userId);
    return {
      ...facts,
      unitsBought: await this.reads.unitsBought(requests, facts.offers),
      coupons: await this.coupons.findMany(requests.flatMap(({ couponId }) => couponId ?? [])),
      balances: await this.rewards.balancesOf(spenders),
    };
  }

  /** Returns the new orders and the earlier ones, by key. */
  private async save(
    requests: readonly OrderRequest[],
    verdicts: readonly Verdict[],
    { offers, now, earlier, idStep }: Buyers & { offers: Offers },
  ): Promise<ReadonlyMap<string, Order>> {
    const held = new HeldOrders(offers, now);
    const unsaved: UnsavedOrder[] = [];
    requests.forEach(({ key, userId }, index) => {
      const verdict = verdicts[index]!;
      if (!isAllocation(verdict)) return;
      unsaved.push({ key, order: held.create(userId, verdict) });
      this.forecast.deduct(verdict.lines);
    });
    if (unsaved.length === 0) return earlier;

    const orders = await this.table.insert(unsaved, idStep);
    await this.bookkeeper.record(
      orders.map((order) => ({ change: { type: 'placed', at: now, order } })),
    );
    const byKey = new Map(earlier);
    orders.forEach((order, index) => byKey.set(unsaved[index]!.key, order));
    return byKey;
  }
}

function toResult(
  { key }: OrderRequest,
  verdict: Verdict,
  byKey: ReadonlyMap<string, Order>,
): PlacementResult {
  if (verdict !== 'replay' && !isAllocation(verdict)) return verdict;
  return { order: byKey.get(key)!, replayed: verdict === 'replay' };
}
