import { Injectable } from '@nestjs/common';

export interface HealthState {
  /** `off` is for what this deployment runs without. */
  readonly status: 'up' | 'down' | 'off';
  /** Shown to anyone who asks, so never a host, an account or a driver's message. */
  readonly detail?: string;
}

/** What this instance knows of its servers. Reading it makes no round trip. */
@Injectable()
export class Health {
  private readonly checks = new Map<string, () => HealthState>();

  register(name: string, check: () => HealthState): void {
    this.checks.set(name, check);
  }

  report(): Record<string, HealthState> {
    return Object.fromEntries([...this.checks].map(([name, check]) => [name, check()]));
  }
}
