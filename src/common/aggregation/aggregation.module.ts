import { Module } from '@nestjs/common';
import { AggregatedCheck } from './aggregated-check.js';
import { Pages } from './pages.js';
import { PartRunners } from './part-runners.js';

@Module({ providers: [AggregatedCheck, Pages, PartRunners], exports: [Pages, PartRunners] })
export class AggregationModule {}
