import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Injectable, Logger } from '@nestjs/common';
import { inEmptyContext, PeriodicTasks, Shutdown } from '../../lifecycle/index.js';
import { Evictor } from '../invalidation/evictor.js';
import type { Cache } from '../reading/cache.js';
import type { SampledHit } from './hit-sampler.js';

/** Within this time any write is promised to have been evicted. */
const EVICTED_WITHIN_MS = 2_000;

/** Runs the loader again for a sample of hits, to find the writes that nothing evicts. */
@Injectable()
export class Checker {
  private readonly logger = new Logger('Breakwater');
  /** Values that differed from the loader's, so that each is reported once. */
  private readonly suspects = new WeakSet<object>();

  constructor(
    private readonly evictor: Evictor,
    private readonly tasks: PeriodicTasks,
    private readonly shutdown: Shutdown,
  ) {}

  watch(cache: Cache): void {
    const { name, checksPerMinute } = cache.definition;
    if (checksPerMinute === 0) return;
    // A loader that fails says nothing about the entry.
    const check = (hit: SampledHit) =>
      void inEmptyContext(() => this.check(cache, hit)).catch(() => {});
    this.tasks.schedule(`checks of ${name}`, 60_000 / checksPerMinute, () =>
      Promise.resolve(cache.sampler.sampleNext(check)),
    );
  }

  private async check({ definition, metrics }: Cache, hit: SampledHit): Promise<void> {
    const { value, fellBack } = await hit.loadAgain();
    if (fellBack) return;
    metrics.checks.add();
    if (isDeepStrictEqual(value.get() ?? null, hit.value.get() ?? null)) return;
    if (this.suspects.has(hit.value)) return;
    this.suspects.add(hit.value);
    // The row may have changed just now, with its eviction on the way.
    await sleep(EVICTED_WITHIN_MS, undefined, { ref: false });
    if (this.shutdown.signal.aborted || !hit.isStillCached()) return;
    metrics.staleEntries.add();
    this.logger.error(
      `The cache "${definition.name}" held an outdated value for the key ` +
        `${JSON.stringify(hit.keyId)}, which is now evicted. Some write does not evict it: add ` +
        "what the loader reads to the cache's dependsOn, or evict from that write.",
    );
    await this.evictor.evict({ cache: definition.name, ids: [hit.keyId], tenant: hit.tenant });
  }
}
