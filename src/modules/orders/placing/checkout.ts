import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Batched } from '../../../common/batching/index.js';
import { isDuplicateKey, isOutage, Transactional } from '../../../common/database/index.js';
import { validate } from '../../../common/http/index.js';
import { type Caller, Callers, overloaded } from '../../../common/resilience/index.js';
import { ProductRows, ProductsService } from '../../products/index.js';
import { ReservationsService } from '../../reservations/index.js';
import { StockLedger } from '../../stock/index.js';
import { OrderChanges } from '../changes/order-changes.js';
import type { Order } from '../order.js';
import { type NewOrder, placementSchema } from '../order.schemas.js';
import { type Refusal, toError } from '../refusals.js';
import { allocate, type OrderRequest, type Verdict } from './allocate.js';
import { PlacementQueries } from './placement-queries.js';

export interface Placement {
  readonly order: Order;
  readonly replayed: boolean;
}

interface Attempt extends OrderRequest {
  readonly caller: Caller | undefined;
}

type PlacementResults = Map<Attempt, Placement | Refusal>;

const NO_UNITS: ReadonlyMap<number, number> = new Map();

/**
 * A concurrent request has committed the same idempotency key for another product, under that
 * product's lock.
 */
const isKeyRace = (error: unknown): boolean => isDuplicateKey(error, 'orders_once');

/**
 * Places orders by group commit: one transaction for all the requests that are waiting for a
 * product.
 */
@Injectable()
export class Checkout {
  /** The stock last seen, by product. It only chooses whether to try `decideIfSoldOut` first. */
  private readonly lastAvailable = new LRUCache<number, number>({ max: 10_000 });

  constructor(
    private readonly queries: PlacementQueries,
    private readonly stock: StockLedger,
    private readonly products: ProductsService,
    private readonly productRows: ProductRows,
    private readonly reservations: ReservationsService,
    private readonly changes: OrderChanges,
    private readonly callers: Callers,
  ) {}

  /** Resolves once the order is committed. A repeat with the same key returns the same order. */
  async place(
    userId: number,
    idempotencyKey: string,
    wanted: NewOrder,
    caller = this.callers.current,
  ): Promise<Placement> {
    const { productId, quantity } = wanted;
    // Your own modules call this too, and a value that MySQL refuses would fail the whole batch.
    validate(placementSchema, { userId, idempotencyKey, productId, quantity }, 'order');
    const product = await this.products.find(productId);
    const attempt: Attempt = {
      userId,
      productId,
      quantity,
      key: `${userId}:${idempotencyKey}`,
      hasReserved: product?.requiresReservation
        ? await this.reservations.hasReserved(productId, userId, caller).catch(unknownInOutage)
        : undefined,
      caller,
    };
    const result = (await this.decide([attempt])).get(attempt) ?? { code: 'abandoned' };
    if ('code' in result) throw toError(result);
    return result;
  }

  @Batched({
    partition: (attempt: Attempt) => attempt.productId,
    caller: (attempt: Attempt) => attempt.caller,
    concurrency: 1,
    maxSize: 500,
    maxWaiting: 10_000,
  })
  private async decide(attempts: Attempt[]): Promise<PlacementResults> {
    const { productId } = attempts[0]!;
    const mayWin = fitsIn(this.lastAvailable.get(productId) ?? 0, attempts);
    const results = mayWin ? undefined : await this.decideIfSoldOut(productId, attempts);
    try {
      return results ?? (await this.decideUnderLock(productId, attempts));
    } catch (error) {
      throw isKeyRace(error) ? overloaded('this product') : error;
    }
  }

  /**
   * Decides the batch with no lock and no write, but only if the stock is too low for every new
   * request. Otherwise returns `undefined`. It never refuses a retry whose first attempt is still
   * being committed: that attempt has not yet lowered the visible stock, so the retry fits, goes on
   * to wait for the lock, and then finds its order.
   */
  private async decideIfSoldOut(
    productId: number,
    attempts: Attempt[],
  ): Promise<PlacementResults | undefined> {
    const state = await this.queries.readState(productId, attempts);
    const unanswered = attempts.filter(({ key }) => !state.earlier.has(key));
    if (fitsIn(state.available, unanswered)) return undefined;
    const product = await this.products.find(productId);
    const verdicts = allocate({ ...state, product, unitsByUser: NO_UNITS }, attempts);
    return toPlacementResults(verdicts, state.earlier);
  }

  @Transactional({ retryOn: isKeyRace })
  private async decideUnderLock(productId: number, attempts: Attempt[]): Promise<PlacementResults> {
    await this.stock.lock(productId);
    // Read the product under the lock, not from the cache, so that a pause, a new price or the end
    // of the sale applies at once.
    const product = await this.productRows.lock(productId);
    const state = await this.queries.readState(productId, attempts);
    const unitsByUser =
      product?.perUserLimit == null
        ? NO_UNITS
        : await this.queries.unitsByUser(productId, attempts);

    // Skip callers that timed out: their retry may already have been told "sold out".
    const awaited = attempts.filter(({ caller }) => !caller?.gone);
    const verdicts = allocate({ ...state, product, unitsByUser }, awaited);
    const winners = awaited.filter((attempt) => verdicts.get(attempt) === 'place');
    const units = winners.reduce((sum, { quantity }) => sum + quantity, 0);
    this.lastAvailable.set(productId, state.available - units);
    if (!product || winners.length === 0) return toPlacementResults(verdicts, state.earlier);

    const placed = await this.queries.insert(winners, product, state);
    await this.stock.move([{ productId, from: 'available', to: 'held', units }]);
    await this.changes.publish(
      [...placed.values()].map((order) => ({ type: 'placed', at: state.now, order })),
    );
    return toPlacementResults(verdicts, new Map([...state.earlier, ...placed]));
  }
}

function fitsIn(available: number, attempts: readonly Attempt[]): boolean {
  return attempts.some(({ quantity }) => quantity <= available);
}

function toPlacementResults(
  verdicts: Map<Attempt, Verdict>,
  byKey: ReadonlyMap<string, Order>,
): PlacementResults {
  const results: PlacementResults = new Map();
  for (const [attempt, verdict] of verdicts) {
    if (typeof verdict === 'object') results.set(attempt, verdict);
    else results.set(attempt, { order: byKey.get(attempt.key)!, replayed: verdict === 'replay' });
  }
  return results;
}

/**
 * An outage does not fail the request yet, since it may be a replay, which needs no reservation.
 */
function unknownInOutage(error: unknown): undefined {
  if (!isOutage(error)) throw error;
}
