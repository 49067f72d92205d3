export type AsyncMethod = (...args: unknown[]) => Promise<unknown>;

/** Runs in place of a method. `call` runs the original method with the same `args`. */
export type Replacement = (call: () => Promise<unknown>, args: unknown[]) => unknown;

/** Replaces methods of single objects, and can put the originals back. */
export class Replacements {
  private readonly undo: (() => void)[] = [];

  add<Target extends object>(target: Target, name: keyof Target, replacement: Replacement): void {
    const original = target[name] as AsyncMethod;
    const replaced = (...args: unknown[]) => replacement(() => original.apply(target, args), args);
    Reflect.set(target, name, replaced);
    this.undo.push(() => Reflect.set(target, name, original));
  }

  restore(): void {
    for (const undo of this.undo.splice(0)) undo();
  }
}
