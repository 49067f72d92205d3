import { Injectable } from '@nestjs/common';
import { NoTransactions, type OpenTransaction } from '../../common/transactions/index.js';

/** Also knows whether any caller's write is under way, and so may have an eviction still to come. */
@Injectable()
export class CountedTransactions extends NoTransactions {
  private running = 0;

  get isAnyRunning(): boolean {
    return this.running > 0;
  }

  override async run<T>(work: (transaction: OpenTransaction) => Promise<T>): Promise<T> {
    this.running++;
    try {
      return await super.run(work);
    } finally {
      this.running--;
    }
  }
}
