import { hash } from 'node:crypto';
import { CACHE_MANAGER } from '@nestjs/cache-manager';
import { Inject, Injectable } from '@nestjs/common';
import type { Cache } from 'cache-manager';
import { Database } from '../database/index.js';

/** Plain time-limited caching on `CACHE_MANAGER`, for figures on which nothing is decided. */
@Injectable()
export class DisplayCache {
  constructor(
    @Inject(CACHE_MANAGER) private readonly cache: Cache,
    private readonly database: Database,
  ) {}

  async read(
    name: string,
    args: unknown[],
    ttlMs: number,
    load: () => Promise<unknown>,
  ): Promise<unknown> {
    if (this.database.needsPrimary) return load();
    const key = `${name}:${hash('sha1', JSON.stringify(args), 'base64url')}`;
    // Kept as text, so that a hit and a miss give the same types, and each caller its own copy.
    const loadJson = async () => JSON.stringify([await load()]);
    const json = await this.database.detached(() => this.cache.wrap(key, loadJson, ttlMs));
    return (JSON.parse(json) as unknown[])[0];
  }
}
