export type Isolation = 'READ UNCOMMITTED' | 'READ COMMITTED' | 'REPEATABLE READ' | 'SERIALIZABLE';

export interface TransactionOptions {
  /** Default: `READ COMMITTED`, or that of the transaction joined. Joining at another is refused. */
  readonly isolation?: Isolation;
  /** `new` commits by itself, on a second connection, even inside another. Default: `join`. */
  readonly propagation?: 'join' | 'new';
  /** Errors, besides a deadlock, after which to run again, unless the work may have committed. */
  readonly retryOn?: (error: unknown) => boolean;
}
