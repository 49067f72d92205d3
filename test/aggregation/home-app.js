// The built API with a module beside it that adds four parts to the home page.
import { setTimeout as sleep } from 'node:timers/promises';
import { Module } from '@nestjs/common';
import { PagePart } from '../../dist/index.js';
import { homePage } from '../../dist/modules/users/index.js';
import { serve } from '../../dist/server/serve.js';
import { decorateMethod } from '../auth/decorate.js';

class AddedParts {
  running = 0;

  /** Takes 100 ms, and returns how many such parts had started by its halfway point. */
  async slow() {
    this.running++;
    await sleep(50);
    const { running } = this;
    await sleep(50);
    this.running--;
    return running;
  }

  stuck() {
    return new Promise(() => {});
  }
}

const slowParts = ['one', 'two', 'three'].map((name) =>
  PagePart(homePage, name, { timeout: '3s' }),
);
decorateMethod(AddedParts, 'slow', ...slowParts);
decorateMethod(AddedParts, 'stuck', PagePart(homePage, 'stuck'));

class AddedModule {}
Module({ providers: [AddedParts] })(AddedModule);

await serve({ imports: [AddedModule] });
