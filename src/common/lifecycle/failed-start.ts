import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { ModulesContainer, NestApplicationContext } from '@nestjs/core';
import { Shutdown } from './shutdown.js';

type NestModule = NonNullable<ReturnType<ModulesContainer['get']>>;

/** The members of Nest's application class that are used here. They are protected in its types. */
interface Application {
  readonly container: { getModules(): ModulesContainer };
  callInitHook(): Promise<void>;
  callBootstrapHook(): Promise<void>;
}

const shutDownOfApp = new WeakMap<ModulesContainer, () => Promise<unknown>>();
let isPatched = false;

/**
 * Shuts Breakwater down when the app fails to start, whichever module is at fault. Nest closes
 * nothing then, and often returns no app to close. A process that catches the error would stay
 * alive, holding leases and draining buffers. Nest has no hook for this, so this rests on its
 * internals, which test/database/start.spec.ts checks.
 */
@Injectable()
export class FailedStart {
  private readonly lastSteps: (() => Promise<unknown>)[] = [];
  private closing: Promise<unknown> | undefined;

  constructor(
    modules: ModulesContainer,
    private readonly shutdown: Shutdown,
  ) {
    if (!isPatched) watchLifecycleHooks();
    isPatched = true;
    shutDownOfApp.set(modules, () => this.close());
    // After a failure Nest goes on constructing the rest, which may yet connect. So wait for all.
    void Promise.all([...modules.values()].map(isConstructed)).then(
      (results) => results.includes(false) && this.close(),
    );
  }

  /** For closing something of the app's own, which Nest would close in a normal shutdown. */
  afterShutdown(step: () => Promise<unknown>): void {
    this.lastSteps.push(step);
  }

  private close(): Promise<unknown> {
    this.shutdown.begin();
    return (this.closing ??= this.shutdown
      .onApplicationShutdown()
      .then(() => Promise.allSettled(this.lastSteps.map((step) => step()))));
  }
}

/** Wraps the two methods in which Nest calls every `onModuleInit` and `onApplicationBootstrap`. */
function watchLifecycleHooks(): void {
  const prototype = NestApplicationContext.prototype as unknown as Application;
  for (const name of ['callInitHook', 'callBootstrapHook'] as const) {
    const callHooks = Reflect.get(prototype, name);
    prototype[name] = async function (this: Application) {
      try {
        await callHooks.call(this);
      } catch (error) {
        await shutDownOfApp.get(this.container.getModules())?.();
        throw error;
      }
    };
  }
}

/** Nest constructs each of these groups once the one before it has succeeded. */
async function isConstructed({ providers, injectables, controllers }: NestModule) {
  for (const group of [providers, injectables, controllers]) {
    const errors = [...group.values()].flatMap((each) => each.settlementSignal?.asPromise() ?? []);
    if ((await Promise.all(errors)).some(Boolean)) return false;
    await nextTurn();
  }
  return true;
}
