import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DeclaredCaches } from '../declared-caches.js';
import { waitAtStart } from '../support/wait-at-start.js';
import { Warmers } from './warmers.js';

/** Reads the keys of every `@WarmKeys` method as the app starts. */
@Injectable()
export class WarmUp implements OnApplicationBootstrap {
  constructor(
    private readonly declared: DeclaredCaches,
    private readonly warmers: Warmers,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    const warming = this.declared.uses
      .filter(({ role }) => role === 'listsKeys')
      .map(({ cache: { name }, method }) =>
        waitAtStart(
          `Warming the cache "${name}"`,
          method.invoke().then((keys) => this.warmers.warm(name, [...(keys as Iterable<unknown>)])),
        ),
      );
    await Promise.all(warming);
  }
}
