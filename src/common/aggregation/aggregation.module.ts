import { Module } from '@nestjs/common';
import { Pages } from './pages.js';
import { PartRunners } from './part-runners.js';

@Module({ providers: [Pages, PartRunners], exports: [Pages, PartRunners] })
export class AggregationModule {}
