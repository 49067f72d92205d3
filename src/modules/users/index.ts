export { email, foldEmail } from './email.js';
export { accountErased, OnUserDisabled, OnUserErased } from './account-hooks.js';
export * from './home-page.js';
export * from './public-profiles.module.js';
export * from './user-credentials.js';
export * from './users.module.js';
export {
  type Account,
  accountSchema,
  MAX_NICKNAME,
  nickname,
  type OwnAccount,
  ownAccountSchema,
  perUser,
  type Profile,
  profileSchema,
  type Rename,
  renameBody,
} from './users.schemas.js';
export * from './users.service.js';
