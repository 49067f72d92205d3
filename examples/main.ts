import { serve } from 'breakwater/modules';
import { CheckInsModule } from './check-ins/check-ins.module.js';
import { FollowsModule } from './follows/follows.module.js';
import { StorefrontModule } from './storefront/storefront.module.js';

await serve({ imports: [FollowsModule, CheckInsModule, StorefrontModule] });
