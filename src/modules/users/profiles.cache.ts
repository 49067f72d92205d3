import { defineCache } from '../../common/cache/index.js';
import type { Profile } from './users.schemas.js';

export const profiles = defineCache<number, Profile>({
  name: 'profile',
  table: { name: 'users', key: 'id', bloom: true },
  checksPerMinute: 1,
});
