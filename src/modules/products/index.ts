export * from './capacities.js';
export * from './leaderboard-query.js';
export * from './product-rows.js';
export * from './product.cache.js';
export {
  type CatalogueQuery,
  catalogueQuery,
  holdSeconds,
  newProductSchema,
  type Product,
  productSchema,
} from './product.schemas.js';
export * from './products.module.js';
export * from './products.service.js';
export * from './time-window.js';
export { saleIdOf, stricterStatus } from './variants.js';
export * from './wanted-lines.js';
