import { Module } from '@nestjs/common';
import { Caches } from './caches.js';

@Module({ providers: [Caches], exports: [Caches] })
export class CacheModule {}
