import { Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { RateLimitCheck } from './rate-limit-check.js';
import { RateLimits } from './rate-limits.js';

@Module({
  imports: [DiscoveryModule],
  providers: [RateLimits, RateLimitCheck],
  exports: [RateLimits],
})
export class RateLimitModule {}
