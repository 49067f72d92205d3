import { defineCache } from '../../common/cache/index.js';
import type { Product } from './product.schemas.js';

export const productCache = defineCache<number, Product>({
  name: 'product',
  refreshAfter: '20m',
  table: { name: 'products', key: 'id', bloom: true },
  checksPerMinute: 1,
});
