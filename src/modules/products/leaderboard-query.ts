import { z } from 'zod';
import { pageQuery } from '../../common/http/index.js';

/** `?period=` and `?limit=`, for a ranking of products. */
export const leaderboardQuery = pageQuery
  .pick({ limit: true })
  .extend({ period: z.enum(['day', 'all']).default('all') });

export type LeaderboardQuery = z.output<typeof leaderboardQuery>;
