/** Replaces methods of single objects, and can put the originals back. */
export class Replacements {
  private readonly undo: (() => void)[] = [];

  /** `replace` gets the method as it is now, bound to `target`. */
  add<Target extends object>(
    target: Target,
    name: keyof Target,
    replace: (original: AsyncMethod) => (...args: never[]) => unknown,
  ): void {
    const original = target[name] as AsyncMethod;
    Reflect.set(target, name, replace(original.bind(target)));
    this.undo.unshift(() => Reflect.set(target, name, original));
  }

  restore(): void {
    for (const undo of this.undo.splice(0)) undo();
  }
}

export type AsyncMethod = (...args: unknown[]) => Promise<unknown>;
