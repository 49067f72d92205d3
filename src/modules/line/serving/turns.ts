import { HttpException, Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { isDeadlock, isOutage } from '../../../common/database/index.js';
import { Problem } from '../../../common/http/index.js';
import { chunks } from '../../../common/lists/index.js';
import { type Order, TurnOrders } from '../../orders/index.js';
import type { Candidate } from './candidates.js';

/** Refusals that may not last, so the entrant keeps their place. */
const TEMPORARY = ['sold_out', 'sale_paused', 'sale_not_open', 'sale_closed'];

export interface TurnResults {
  readonly served: { readonly candidate: Candidate; readonly orderId: string }[];
  /** Refused for good: the account is closed, or is at its limit, or a hook said no. */
  readonly passedOver: Candidate[];
  /** Hit a bug in a hook. They keep their places, so that a bug cannot empty the line. */
  readonly failed: { readonly candidate: Candidate; readonly error: Error }[];
}

/** Places held orders for candidates, in order of place, in the caller's transaction. */
@Injectable()
export class Turns {
  constructor(
    private readonly dataSource: DataSource,
    private readonly orders: TurnOrders,
  ) {}

  /** Gives at most `allowed` turns. */
  async give(
    saleId: number,
    candidates: readonly Candidate[],
    allowed: number,
  ): Promise<TurnResults> {
    const results: TurnResults = { served: [], passedOver: [], failed: [] };
    const queue = [...candidates];
    let hasStock = true;
    while (hasStock && queue.length > 0 && results.served.length < allowed) {
      const next = queue.splice(0, allowed - results.served.length);
      for (const [index, outcome] of (await this.place(saleId, next)).entries()) {
        const candidate = next[index]!;
        if (!(outcome instanceof Error)) results.served.push({ candidate, orderId: outcome.id });
        else if (outcome instanceof Problem && TEMPORARY.includes(outcome.code)) hasStock = false;
        else if (isRefusal(outcome)) results.passedOver.push(candidate);
        else results.failed.push({ candidate, error: outcome });
      }
    }
    return results;
  }

  /** After an error it tries each half by itself, until only the candidates at fault are left. */
  private async place(saleId: number, candidates: Candidate[]): Promise<(Order | Error)[]> {
    const requests = candidates.map(({ reservationId, userId, lines }) => ({
      key: `line:${reservationId}`,
      userId,
      lines,
    }));
    try {
      // Inside a transaction, this is a savepoint.
      return await this.dataSource.transaction(() => this.orders.place(saleId, requests));
    } catch (error) {
      if (isOutage(error) || isDeadlock(error)) throw error;
      if (candidates.length === 1)
        return [error instanceof Error ? error : new Error(String(error))];
      const [front, back] = chunks(candidates, Math.ceil(candidates.length / 2));
      return [...(await this.place(saleId, front!)), ...(await this.place(saleId, back!))];
    }
  }
}

function isRefusal(error: Error): boolean {
  return error instanceof HttpException && error.getStatus() < 500;
}
