import { AsyncResource } from 'node:async_hooks';
import { Injectable } from '@nestjs/common';
import { keyId } from '../encoding/index.js';
import { inEmptyContext, leaveEveryScope, Scope, Settings } from '../lifecycle/index.js';

/** All that shared work may know about one of its callers. */
export interface Origin {
  /** What the module's `scope` option returned, as a key's id. */
  readonly tenant: string | undefined;
  /** The caller's async context, if it has a tenant. */
  readonly context: AsyncResource | undefined;
  /** The batchers inside whose batches this call was made. */
  readonly batchers: ReadonlySet<object> | undefined;
}

const NOBODY: Origin = { tenant: undefined, context: undefined, batchers: undefined };

/**
 * Runs work whose result goes to several callers: a batch, or a cache's load. If it ran in the
 * async context of whichever caller came first, it could read that caller's tenant and return that
 * tenant's data to the others. So it runs in an empty context. If the module's `scope` shows that
 * all callers have the same tenant, it runs in the context of one of them.
 */
@Injectable()
export class SharedWork {
  private readonly waitingBatchers = new Scope<ReadonlySet<object>>();

  private readonly unshareable = new Scope<true>();

  constructor(private readonly settings: Settings) {}

  get tenant(): string | undefined {
    const scope = this.settings.scope?.();
    return scope == null ? undefined : keyId(scope);
  }

  /**
   * Runs work in whose async context no shared work may run. Inside the app's own transaction the
   * context may hold that transaction, as nestjs-cls's does, even after the commit.
   */
  keepingContextPrivate<T>(work: () => Promise<T>): Promise<T> {
    return this.unshareable.run(true, work);
  }

  /**
   * Whether the current call may be merged with others. A call with no tenant always may, since
   * shared work then runs in an empty context.
   */
  mayShare(tenant: string | undefined): boolean {
    return tenant === undefined || this.unshareable.current === undefined;
  }

  originIn(tenant: string | undefined): Origin {
    const batchers = this.waitingBatchers.current;
    if (tenant === undefined) return batchers ? { ...NOBODY, batchers } : NOBODY;
    return { tenant, context: new AsyncResource('Breakwater'), batchers };
  }

  /**
   * @param origins One or more, all of one tenant.
   * @param batcher The batcher whose batch this is.
   */
  async run<T>(origins: readonly Origin[], work: () => Promise<T>, batcher?: object): Promise<T> {
    const { tenant } = origins[0]!;
    const batchers = new Set(batcher ? [batcher] : []);
    for (const origin of origins) origin.batchers?.forEach((waiting) => batchers.add(waiting));
    const start = () => (batchers.size > 0 ? this.waitingBatchers.run(batchers, work) : work());
    if (tenant === undefined) return inEmptyContext(start);
    return this.contextFor(origins, tenant).runInAsyncScope(async () => {
      const result = await leaveEveryScope(start);
      if (this.tenant !== tenant) throw tenantChanged();
      return result;
    });
  }

  private contextFor(origins: readonly Origin[], tenant: string): AsyncResource {
    // A caller may have switched to another tenant since it made the call.
    const isStillItsOwn = ({ context }: Origin) =>
      context?.runInAsyncScope(() => this.tenant) === tenant;
    const context = origins.find(isStillItsOwn)?.context;
    if (!context) throw tenantChanged();
    return context;
  }
}

function tenantChanged(): Error {
  return new Error(
    "The module's scope changed while a cached or batched call was under way. Await the call " +
      'first, or give each tenant an async context of its own.',
  );
}
