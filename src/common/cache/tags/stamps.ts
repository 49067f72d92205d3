import { hash } from 'node:crypto';
import { Logger } from '@nestjs/common';
import { describeError } from '../../observability/index.js';
import type { CacheDefinition } from '../define-cache.js';
import type { Catalog } from '../dependencies/catalog.js';
import { tagsOfEntry } from '../dependencies/entry-tags.js';
import type { FollowedTables } from '../dependencies/followed-tables.js';
import { PROCEDURE } from '../dependencies/tables-read.js';
import type { InvalidationLog, LogPosition } from '../invalidation/invalidation-log.js';
import type { Wanted } from '../reading/key-fetch.js';
import type { EvictedTags } from './evicted-tags.js';
import type { Stamp } from './stamp.js';
import { foldId } from './tags.js';

export interface StampServices {
  readonly evictedTags: EvictedTags;
  readonly followed: FollowedTables;
  readonly log: Pick<InvalidationLog, 'validate'>;
}

/** Gives one cache's values their stamps, and decides whether a stamp is still valid. */
export class Stamps {
  private readonly warned = new Set<string>();
  private known: { catalog: Catalog; rules: string } | undefined;

  constructor(
    private readonly definition: CacheDefinition,
    private readonly services: StampServices,
  ) {}

  /** Stands for all that decides an entry's tags: the cache's definition, and the schema. */
  get rules(): string {
    const { catalog } = this.services.followed;
    if (this.known?.catalog !== catalog) {
      const { declared, dependencies, declaresAllReads } = this.definition;
      const text = `${declared} ${catalog.outlineFor(dependencies, declaresAllReads)}`;
      this.known = { catalog, rules: hash('sha256', text, 'base64url').slice(0, 8) };
    }
    return this.known.rules;
  }

  /** Take it just before a load begins. */
  get now(): LogPosition {
    return this.services.evictedTags.position;
  }

  /** Whether the entry needs one: its cache has tags, or a write may spell its key in another way. */
  isNeededFor(keyId: string): boolean {
    return this.definition.declared !== '' || foldId(keyId) !== keyId;
  }

  /** `undefined` if the entry's tags cannot be worked out, so that it must not be kept. */
  create({ keyId, key }: Wanted, value: unknown, loadedAt: LogPosition): Stamp | undefined {
    try {
      const tags = tagsOfEntry(this.definition, this.services.followed.catalog, keyId, key, value);
      return { tags: [...tags], validAt: loadedAt, rules: this.rules };
    } catch (error) {
      const subject = value == null ? '"not found"' : 'a value';
      this.warnOnce(subject, `dependsOn or tags threw for ${subject}: ${describeError(error)}`);
      return undefined;
    }
  }

  /** False if these statements of a loader read a table that the cache does not declare. */
  coverReads(statements: Iterable<string>): boolean {
    const { tables } = this.definition;
    const undeclared = this.services.followed.catalog
      .tablesReadBy(statements)
      .filter((table) => !tables.includes(table));
    for (const table of undeclared) {
      this.warnOnce(
        table,
        table === PROCEDURE
          ? 'its loader calls a procedure, whose tables cannot be seen. Use a query, or `table`'
          : `its loader reads the table "${table}". Add that to its dependsOn`,
      );
    }
    return undeclared.length === 0;
  }

  /** Whether this instance has seen no eviction that could have made the stamp invalid. */
  isSurelyValid({ tags, validAt, rules }: Stamp): boolean {
    if (rules !== this.rules) return false;
    const { evictedTags } = this.services;
    const { commonTags } = this.definition;
    return (
      !evictedTags.mayIncludeAny(commonTags, validAt) && !evictedTags.mayIncludeAny(tags, validAt)
    );
  }

  /**
   * Returns a stamp from L2 with a later `validAt`, or `undefined` if it is no longer valid. Where
   * this instance cannot tell, it asks Redis, which remembers more.
   */
  async renew(stamp: Stamp): Promise<Stamp | undefined> {
    const { commonTags } = this.definition;
    if (stamp.rules !== this.rules) return undefined;
    const { now } = this;
    if (this.isSurelyValid(stamp)) {
      return now.sequence > stamp.validAt.sequence ? { ...stamp, validAt: now } : stamp;
    }
    const validAt = await this.services.log.validate([...commonTags, ...stamp.tags], stamp.validAt);
    return validAt && { ...stamp, validAt };
  }

  private warnOnce(subject: string, reason: string): void {
    if (this.warned.has(subject)) return;
    this.warned.add(subject);
    new Logger('Breakwater').warn(
      `The cache "${this.definition.name}" does not keep some values, because ${reason}.`,
    );
  }
}
