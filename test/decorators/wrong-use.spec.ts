import { Injectable, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import {
  Batched,
  CachedRead,
  defineCache,
  DelayedEvict,
  Locked,
  Periodic,
  Transactional,
} from '../../src/index.js';

@Injectable()
class Accounts {
  @Transactional()
  async transfer() {}
}

it('says at start-up that the module is missing', async () => {
  @Module({ providers: [Accounts] })
  class AppModule {}
  const starting = NestFactory.createApplicationContext(AppModule, {
    logger: false,
    abortOnError: false,
  });
  await expect(starting).rejects.toThrow(
    /add BreakwaterModule.forRoot.*root module.*breakwater\/testing/,
  );
});

it('says what to do with an instance that Nest did not construct', async () => {
  await expect(new Accounts().transfer()).rejects.toThrow(/Accounts.transfer .* passThrough\(\)/);
});

it.each([
  [
    'Batched',
    Batched(),
    'CachedRead',
    CachedRead(defineCache({ name: 'misordered' }), { many: true }),
  ],
  ['Transactional', Transactional(), 'Batched', Batched()],
  ['Transactional', Transactional(), 'Locked', Locked()],
  ['DelayedEvict', DelayedEvict(defineCache({ name: 'misordered' })), 'Locked', Locked()],
  [
    'DelayedEvict',
    DelayedEvict(defineCache({ name: 'misordered' })),
    'Transactional({ … })',
    Transactional({ propagation: 'new' }),
  ],
])('refuses @%s above a decorator that it would defeat', (upper, Upper: any, lower, Lower: any) => {
  expect(() => {
    class Misordered {
      @Upper @Lower async method() {}
    }
    return Misordered;
  }).toThrow(`write @${lower} above @${upper}`);
});

describe('a reader whose key would depend on an argument that is left out', () => {
  const Read: any = CachedRead(defineCache({ name: 'translated' }));
  const Inner: any = Transactional();

  it.each([
    [
      'a default value',
      () =>
        class {
          @Read async find(_id: number, _language = 'en') {}
        },
    ],
    [
      'a default in a destructured parameter',
      () =>
        class {
          @Read async find({ language: _ = 'en' }) {}
        },
    ],
    [
      'a default beneath another decorator',
      () =>
        class {
          @Read @Inner async find(_id = 1) {}
        },
    ],
  ])('is refused for %s, as the class is defined', (_, define) => {
    expect(define).toThrow(/find has a default value .* \{ key \} with the same defaults/);
  });

  it('is accepted with { key }, a rest parameter or an optional one', () => {
    const key = (id, language = 'en') => [id, language];
    const ByKey: any = CachedRead(defineCache({ name: 'translated' }), { key });
    class Articles {
      @ByKey async find(_id: number, _language = 'en') {}
      @Read async tagged(_id: number, ..._tags: string[]) {}
      @Read async optional(_id: number /* id = key */, _language?: string) {}
    }
    expect(Articles.prototype.find.name).toBe('find');
  });
});

it.each([
  ['maxSize', () => Batched({ maxSize: 0 })],
  ['ttl', () => Locked({ ttl: NaN })],
  ['interval', () => Periodic('30d')],
])('refuses a senseless %s as the class is defined', (option, decorate) => {
  expect(decorate).toThrow(option);
});
