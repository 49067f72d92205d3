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

type Outcomes = Map<Attempt, Placement | Refusal>;

const NO_UNITS: ReadonlyMap<number, number> = new Map();

/** The same key has just been committed for another product, under another lock. */
const isKeyRace = (error: unknown): boolean => isDuplicateKey(error, 'orders_once');

/** Places orders by group commit: one transaction for all that are waiting for a product. */
@Injectable()
export class Checkout {
  /** Chooses which path a batch tries first. Nothing is granted or refused on it. */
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

  /** Resolves once the order is committed. With the same key it gives the same order. */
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
    const outcome = (await this.decide([attempt])).get(attempt) ?? { code: 'abandoned' };
    if ('code' in outcome) throw toError(outcome);
    return outcome;
  }

  @Batched({
    partition: (attempt: Attempt) => attempt.productId,
    caller: (attempt: Attempt) => attempt.caller,
    concurrency: 1,
    maxSize: 500,
    maxWaiting: 10_000,
  })
  private async decide(attempts: Attempt[]): Promise<Outcomes> {
    const { productId } = attempts[0]!;
    const mayWin = fitsIn(this.lastAvailable.get(productId) ?? 0, attempts);
    const outcomes = mayWin ? undefined : await this.decideIfSoldOut(productId, attempts);
    try {
      return outcomes ?? (await this.decideUnderLock(productId, attempts));
    } catch (error) {
      throw isKeyRace(error) ? overloaded('this product') : error;
    }
  }

  /**
   * Takes no lock and writes nothing. It is sound only where the stock covers no request: an
   * earlier attempt that is still being committed has not yet lowered the stock that others see,
   * so its retry fits, goes on to wait for the lock, and finds its order.
   */
  private async decideIfSoldOut(
    productId: number,
    attempts: Attempt[],
  ): Promise<Outcomes | undefined> {
    const survey = await this.queries.survey(productId, attempts);
    const unanswered = attempts.filter(({ key }) => !survey.earlier.has(key));
    if (fitsIn(survey.available, unanswered)) return undefined;
    const product = await this.products.find(productId);
    const verdicts = allocate({ ...survey, product, unitsByUser: NO_UNITS }, attempts);
    return toOutcomes(verdicts, survey.earlier);
  }

  @Transactional({ retryOn: isKeyRace })
  private async decideUnderLock(productId: number, attempts: Attempt[]): Promise<Outcomes> {
    await this.stock.lock(productId);
    // Read from here on, so that a pause, a new price or the end of the sale counts at once.
    const product = await this.productRows.lock(productId);
    const survey = await this.queries.survey(productId, attempts);
    const unitsByUser =
      product?.perUserLimit == null
        ? NO_UNITS
        : await this.queries.unitsByUser(productId, attempts);

    // One who has given up may have retried and been refused, which must stay true.
    const awaited = attempts.filter(({ caller }) => !caller?.gone);
    const verdicts = allocate({ ...survey, product, unitsByUser }, awaited);
    const winners = awaited.filter((attempt) => verdicts.get(attempt) === 'place');
    const units = winners.reduce((sum, { quantity }) => sum + quantity, 0);
    this.lastAvailable.set(productId, survey.available - units);
    if (!product || winners.length === 0) return toOutcomes(verdicts, survey.earlier);

    const placed = await this.queries.insert(winners, product, survey);
    await this.stock.move([{ productId, from: 'available', to: 'held', units }]);
    await this.changes.publish(
      [...placed.values()].map((order) => ({ type: 'placed', at: survey.now, order })),
    );
    return toOutcomes(verdicts, new Map([...survey.earlier, ...placed]));
  }
}

function fitsIn(available: number, attempts: readonly Attempt[]): boolean {
  return attempts.some(({ quantity }) => quantity <= available);
}

function toOutcomes(verdicts: Map<Attempt, Verdict>, byKey: ReadonlyMap<string, Order>): Outcomes {
  const outcomes: Outcomes = new Map();
  for (const [attempt, verdict] of verdicts) {
    if (typeof verdict === 'object') outcomes.set(attempt, verdict);
    else outcomes.set(attempt, { order: byKey.get(attempt.key)!, replayed: verdict === 'replay' });
  }
  return outcomes;
}

/** A replay needs no reservation, so not knowing is no reason to fail yet. */
function unknownInOutage(error: unknown): undefined {
  if (!isOutage(error)) throw error;
}
