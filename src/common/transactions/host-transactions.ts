import { Injectable, type OnModuleInit } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import { Settings } from '../lifecycle/index.js';

/** What is used of the `TransactionHost` of @nestjs-cls/transactional. */
interface TransactionHost {
  isTransactionActive(): boolean;
}

/**
 * With `dataSource: false`, knows whether the caller is in a transaction that its async context
 * carries. Work that is shared with other callers must not run in that transaction.
 */
@Injectable()
export class HostTransactions implements OnModuleInit {
  private hosts: TransactionHost[] = [];

  constructor(
    private readonly settings: Settings,
    private readonly discovery: DiscoveryService,
  ) {}

  get isOpen(): boolean {
    for (const host of this.hosts) if (host.isTransactionActive()) return true;
    return Boolean(this.settings.inTransaction?.());
  }

  /** Found by its class's name, since the app need not have that package. */
  onModuleInit(): void {
    this.hosts = this.discovery
      .getProviders()
      .map(({ instance }) => instance as TransactionHost | undefined)
      .filter((one): one is TransactionHost => one?.constructor?.name === 'TransactionHost')
      .filter((one) => typeof one.isTransactionActive === 'function');
  }
}
