import { Module } from '@nestjs/common';
import { INTERCEPTORS_METADATA } from '@nestjs/common/constants.js';
import { DiscoveryModule, DiscoveryService } from '@nestjs/core';
import { placeLast } from '../entry-points/index.js';
import { AggregatedCheck } from './aggregated-check.js';
import { AggregationInterceptor, PAGE_OPTIONS } from './aggregation.interceptor.js';
import { Pages } from './pages.js';
import { PartRunners } from './part-runners.js';

@Module({
  imports: [DiscoveryModule],
  providers: [AggregatedCheck, Pages, PartRunners],
  exports: [Pages, PartRunners],
})
export class AggregationModule {
  constructor(discovery: DiscoveryService) {
    // The last interceptor gets the method's result first, so the others see the assembled page.
    placeLast(discovery, INTERCEPTORS_METADATA, AggregationInterceptor, (method) =>
      Reflect.hasMetadata(PAGE_OPTIONS, method),
    );
  }
}
