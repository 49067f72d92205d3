import { Injectable } from '@nestjs/common';
import { Metrics } from '../observability/index.js';
import { PartRunner } from './part-runner.js';
import { assertPartName, type NamedPage, type PartLimits } from './parts.js';

/** Keeps one runner for each part, so that its concurrency limit and breaker span requests. */
@Injectable()
export class PartRunners {
  private readonly runners = new Map<string, PartRunner>();

  constructor(private readonly metrics: Metrics) {}

  /** `limits` are used only by the first call for a part, which creates its runner. */
  get(page: NamedPage, name: string, limits: PartLimits): PartRunner {
    const key = `${page.name} ${name}`;
    let runner = this.runners.get(key);
    if (!runner) {
      assertPartName(name);
      this.runners.set(key, (runner = new PartRunner(page, name, limits, this.metrics)));
    }
    return runner;
  }
}
