/** A value that callers share, and that none of them can change for another. */
export class CachedValue {
  static readonly NOT_FOUND = new CachedValue(null, 0);

  private readonly ready: Promise<unknown>;

  /** @param copy For a value that holds a Buffer, which cannot be frozen. */
  constructor(
    private readonly frozen: unknown,
    readonly bytes: number,
    private readonly copy?: () => unknown,
  ) {
    this.ready = Promise.resolve(frozen);
  }

  get isFound(): boolean {
    return this.frozen != null;
  }

  get(): unknown {
    return this.copy ? this.copy() : this.frozen;
  }

  resolved(): Promise<unknown> {
    return this.copy ? Promise.resolve(this.copy()) : this.ready;
  }
}
