import { setImmediate as nextTurn } from 'node:timers/promises';
import { Module, type OnModuleInit } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import { DataSource } from 'typeorm';
import { Shutdown } from './shutdown.js';

type NestModule = NonNullable<ReturnType<ModulesContainer['get']>>;

const START_HOOKS = ['onModuleInit', 'onApplicationBootstrap'];

/**
 * Shuts Breakwater down when the app fails to start, whichever module is at fault. Nest closes
 * nothing then, and often gives no app to close, so the process would stay alive, holding leases.
 * Nor has it a hook for this: this rests on its injector, as test/database/start.spec.ts pins down.
 */
@Module({})
export class FailedStartModule implements OnModuleInit {
  private readonly modules: NestModule[];
  private closing: Promise<unknown> | undefined;

  constructor(
    container: ModulesContainer,
    private readonly shutdown: Shutdown,
    // Without it Breakwater opens nothing, so there is nothing to watch for before it is there.
    private readonly dataSource: DataSource,
  ) {
    this.modules = [...container.values()];
    // Hooks run from the farthest module in, and this one's must come before the global modules'.
    for (const module of this.modules) {
      if (module.metatype === FailedStartModule) module.distance = Infinity;
    }
    // After a failure Nest goes on constructing the rest, which may yet connect. So wait for all.
    void Promise.all(this.modules.map(isConstructed)).then(
      (outcomes) => outcomes.includes(false) && this.close(),
    );
  }

  onModuleInit(): void {
    for (const instance of new Set(this.modules.flatMap(instancesOf))) {
      for (const hook of START_HOOKS) watchNextCall(instance, hook, () => this.close());
    }
  }

  private close(): Promise<unknown> {
    this.shutdown.begin();
    return (this.closing ??= this.shutdown
      .onApplicationShutdown()
      .then(() => Promise.allSettled([this.dataSource.destroy()])));
  }
}

/** Follows Nest, which begins each of these groups once the one before has succeeded. */
async function isConstructed({ providers, injectables, controllers }: NestModule) {
  for (const group of [providers, injectables, controllers]) {
    const errors = [...group.values()].flatMap((each) => each.settlementSignal?.asPromise() ?? []);
    if ((await Promise.all(errors)).some(Boolean)) return false;
    await nextTurn();
  }
  return true;
}

/** Those whose hooks Nest calls. */
function instancesOf({ providers, injectables, controllers, middlewares }: NestModule): object[] {
  return [providers, injectables, controllers, middlewares]
    .flatMap((group) => [...group.values()])
    .filter((wrapper) => wrapper.isDependencyTreeStatic())
    .flatMap((wrapper): unknown[] =>
      wrapper.isTransient
        ? wrapper.getStaticTransientInstances().map((held) => held?.instance)
        : [wrapper.instance],
    )
    .map((instance) => Object(instance) as object);
}

/** The call puts the method back, and a later one, as to reconnect, is the app's own business. */
function watchNextCall(instance: object, name: string, onFailure: () => Promise<unknown>): void {
  const method: unknown = Reflect.get(instance, name);
  if (typeof method !== 'function') return;
  const own = Reflect.getOwnPropertyDescriptor(instance, name);
  let calls = 0;
  const value = async (...args: unknown[]): Promise<unknown> => {
    const isFirst = calls++ === 0;
    if (own) Reflect.defineProperty(instance, name, own);
    else Reflect.deleteProperty(instance, name);
    try {
      return await Reflect.apply(method, instance, args);
    } catch (error) {
      if (isFirst) await onFailure();
      throw error;
    }
  };
  // A hook may be a @Cron job too, whose scheduler finds it by its metadata and keeps what it found.
  Object.setPrototypeOf(value, method);
  Reflect.defineProperty(instance, name, { value, configurable: true, writable: true });
}
