export type AsyncMethod = (...args: never[]) => Promise<unknown>;

/**
 * A decorator that keeps the method's type and accepts only methods of the given shape.
 * On any other, the compiler's error spells out `Advice`.
 */
export type MethodDecoratorFor<Shape, Advice extends string> = <Method>(
  prototype: object,
  property: string | symbol,
  descriptor: TypedPropertyDescriptor<Method> & ([Method] extends [Shape] ? unknown : Advice),
) => void;

export type AsyncMethodDecorator = MethodDecoratorFor<AsyncMethod, 'Make this method async'>;
