import { Module } from '@nestjs/common';
import { Batchers } from './batchers.js';

@Module({ providers: [Batchers], exports: [Batchers] })
export class BatchingModule {}
