// `breakwater/modules`: the shop, and what your own modules need to run beside it.
export { type Config, CONFIG, readConfig } from '../config.js';
export { createApp, type Extensions } from '../server/create-app.js';
export { migrate } from '../server/migrate.js';
export { serve } from '../server/serve.js';

export type { KeepOptions } from '../common/display-cache/index.js';
export {
  allPages,
  assertMatches,
  csvDownload,
  CurrentCaller,
  CurrentUser,
  type FieldError,
  fields,
  ForDisplay,
  type ForDisplayOptions,
  ForUsers,
  found,
  HotPath,
  Idempotency,
  IdempotencyKey,
  type IdempotentCreation,
  IdParam,
  LeanRoute,
  newestFirst,
  type Page,
  pageOf,
  type PageQuery,
  pageQuery,
  type PassiveInterceptor,
  PreferredWait,
  Problem,
  type ProblemCodes,
  Public,
  ReadyMade,
  type ReadyMadeOptions,
  Refuses,
  type RequestKey,
  Returns,
  Summary,
  toPage,
  WithEtag,
} from '../common/http/index.js';

export {
  CurrentStaff,
  ForAdmins,
  type ForAdminsOptions,
  type Scope,
  type Staff,
} from './access/index.js';
export { AccountsService, AuthModule, type NewSession, SignInService } from './auth/index.js';
export { CountersModule, ViewsService } from './counters/index.js';
export { type AdminChange, AdminEvents } from './events/index.js';
export {
  type Action,
  Amendments,
  BeforeOrders,
  Checkout,
  OnOrderChanges,
  type Order,
  type OrderAttempt,
  type OrderChange,
  type OrderRuling,
  OrdersModule,
  OrdersService,
  type Refund,
} from './orders/index.js';
export { type Product, ProductsModule, ProductsService } from './products/index.js';
export { ReservationsModule, ReservationsService } from './reservations/index.js';
export {
  CouponsService,
  type PointChange,
  RewardsModule,
  RewardsService,
} from './rewards/index.js';
export { OnIdReused, type ReusedId } from './ids/index.js';
export { type StockLevels, StockModule, StockService } from './stock/index.js';
export {
  type Account,
  accountErased,
  homePage,
  OnUserErased,
  type Profile,
  profileSchema,
  UsersModule,
  UsersService,
} from './users/index.js';
