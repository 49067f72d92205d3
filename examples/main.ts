import { serve } from 'breakwater/modules';
import { CheckInsModule } from './check-ins/check-ins.module.js';
import { FollowsModule } from './follows/follows.module.js';

await serve({ imports: [FollowsModule, CheckInsModule] });
