import { Injectable, type OnModuleInit } from '@nestjs/common';
import { DecoratedMethods } from '../decorating/index.js';
import { type EntryPoint, entryPointOf } from '../entry-points/index.js';
import { PAGE_OPTIONS } from './aggregation.interceptor.js';

/** Where Nest always runs interceptors, and sends what they return as one answer. */
const ASSEMBLED: EntryPoint[] = [
  'an HTTP route',
  'a GraphQL query or mutation',
  'a WebSocket message handler',
  'a microservice handler',
];

/** Stops the start if an `@Aggregated` stands where its parts would never be loaded. */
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
