export type AsyncMethod = (...args: never[]) => Promise<unknown>;

/**
 * A decorator that keeps the method's type and accepts only methods assignable to `Shape`. For any
 * other method, the compiler's error message includes the text of `Advice`.
 */
export type MethodDecoratorFor<Shape, Advice extends string> = <Method>(
  prototype: object,
  property: string | symbol,
  descriptor: TypedPropertyDescriptor<Method> & ([Method] extends [Shape] ? unknown : Advice),
) => void;

export type AsyncMethodDecorator = MethodDecoratorFor<AsyncMethod, 'Make this method async'>;
