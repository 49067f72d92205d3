import { forwardRef, Module } from '@nestjs/common';
import { modulesUnder } from './modules-under.js';

it('finds each module once, in whichever form it is imported', async () => {
  class Dynamic {}
  class Inner {}
  class Promised {}
  @Module({ imports: [forwardRef(() => Root), Inner] })
  class Circular {}
  @Module({
    imports: [
      { module: Dynamic, imports: [Inner] },
      Promise.resolve({ module: Promised }),
      forwardRef(() => Circular),
    ],
  })
  class Root {}

  const names = (await modulesUnder([Root])).map(({ name }) => name);
  expect(names.sort()).toEqual(['Circular', 'Dynamic', 'Inner', 'Promised', 'Root']);
});
