import { Injectable, type OnModuleInit } from '@nestjs/common';
import { DecoratedMethods } from '../decorating/index.js';
import { type EntryPoint, entryPointOf } from '../entry-points/index.js';
import { PAGE_OPTIONS } from './aggregation.interceptor.js';

/** The entry points for which Nest always runs interceptors, and sends a single response. */
const ASSEMBLED: EntryPoint[] = [
  'an HTTP route',
  'a GraphQL query or mutation',
  'a WebSocket message handler',
  'a microservice handler',
];

/** Fails start-up if `@Aggregated` is on a method whose parts would never be loaded. */
@Injectable()
export class AggregatedCheck implements OnModuleInit {
  constructor(private readonly methods: DecoratedMethods) {}

  onModuleInit(): void {
    for (const { name, handler, instance } of this.methods.findInAnyScope(PAGE_OPTIONS)) {
      const entryPoint = entryPointOf(handler, instance.constructor);
      if (ASSEMBLED.includes(entryPoint)) continue;
      throw new TypeError(
        `@Aggregated cannot load the parts of ${name}, which is ${entryPoint}. ` +
          'Move it to the route, query, mutation or message handler that returns them.',
      );
    }
  }
}
