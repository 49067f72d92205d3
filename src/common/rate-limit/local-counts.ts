import type { RateLimitRule } from './define-rate-limit.js';
import type { Usage } from './shared-counts.js';

const CALLERS_PER_MAP = 100_000;

interface Window {
  requests: number;
  readonly endsAt: number;
}

/**
 * One rule's counts in this instance's memory, for when Redis cannot take them. A caller is
 * remembered until at least 100,000 others have come after its latest request.
 */
export class LocalCounts {
  private recent = new Map<string, Window>();
  private older = new Map<string, Window>();

  constructor(private readonly rule: RateLimitRule) {}

  count(id: string): Usage {
    const now = performance.now();
    let window = this.find(id);
    if (!window || window.endsAt <= now) {
      window = { requests: 0, endsAt: now + this.rule.windowSeconds * 1000 };
    }
    this.recent.set(id, window);
    if (this.recent.size > CALLERS_PER_MAP) {
      this.older = this.recent;
      this.recent = new Map();
    }
    const requests = window.requests + 1;
    if (requests <= this.rule.limit) window.requests = requests;
    return { requests, msLeft: window.endsAt - now };
  }

  refund(id: string): void {
    const window = this.find(id);
    if (window) window.requests--;
  }

  private find(id: string): Window | undefined {
    return this.recent.get(id) ?? this.older.get(id);
  }
}
