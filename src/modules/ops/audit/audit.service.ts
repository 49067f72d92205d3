import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { Transactional } from '../../../common/database/index.js';
import { OrderTotals } from '../../orders/index.js';
import { Capacities } from '../../products/index.js';
import { NO_STOCK, StockLedger } from '../../stock/index.js';
import type { Audit, AuditQuery } from './audit.schemas.js';

const PRODUCTS_PER_PAGE = 5_000;
/** A page ends with the product at which it exceeds this many orders. A product is never split. */
const ORDERS_PER_PAGE = 200_000;
const END = Number.MAX_SAFE_INTEGER;

/**
 * Recomputes each product's stock from its orders and adjustments, deleted products' too. It also
 * checks capacities, and the money of each order.
 */
@Injectable()
export class AuditService {
  constructor(
    private readonly stock: StockLedger,
    private readonly orders: OrderTotals,
    private readonly capacities: Capacities,
  ) {}

  /**
   * Reads one snapshot and takes no lock, so it neither delays orders nor sees half of a commit.
   */
  @Transactional({ isolation: 'REPEATABLE READ' })
  async check({ cursor = 0 }: AuditQuery): Promise<Audit> {
    const recorded = await this.stock.levelsAfter(cursor, PRODUCTS_PER_PAGE + 1);
    const first = cursor + 1;
    const furthest = [...recorded.keys()].slice(0, -1)[PRODUCTS_PER_PAGE - 1] ?? END;
    const last = (await this.orders.productPassing(ORDERS_PER_PAGE, first, furthest)) ?? furthest;
    const totals = await this.stock.adjustedTotals(first, last);
    const units = await this.orders.unitsByProduct(first, last);
    const excesses = await this.capacities.excesses(first, last);
    const misstated = await this.orders.misstated(first, last);

    // A product with orders or adjustments counts even if its stock row has been lost.
    const productIds = [...new Set([...recorded.keys(), ...totals.keys(), ...units.keys()])]
      .filter((productId) => productId <= last)
      .sort((a, b) => a - b);
    const differences = productIds
      .map((productId) => {
        const total = totals.get(productId) ?? 0;
        const { held, sold } = units.get(productId) ?? NO_STOCK;
        const recomputed = { total, available: total - held - sold, held, sold };
        return {
          productId,
          stock: recorded.get(productId) ?? NO_STOCK,
          recomputed,
          overCapacity: excesses.get(productId),
          misstatedOrders: misstated.get(productId),
        };
      })
      .filter(
        ({ stock, recomputed, overCapacity, misstatedOrders }) =>
          overCapacity || misstatedOrders || !isDeepStrictEqual(stock, recomputed),
      );
    return {
      checked: productIds.length,
      differences,
      nextCursor: last === END ? null : String(last),
    };
  }
}
