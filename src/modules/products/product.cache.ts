import { defineCache } from '../../common/cache/index.js';
import type { Product } from './product.schemas.js';

export const productCache = defineCache<number, Product>({
  name: 'product',
  refreshAfter: '20m',
  packedSize: 100_000,
  table: { name: 'products', key: 'id', bloom: true },
  dependsOn: {
    // A variant shows its parent's rules.
    'products.id': (product) => product?.parentId,
    'product_ids.id': (product, id) => [id, product?.parentId ?? id],
  },
  checksPerMinute: 1,
});

/** The ids of each product's variants, drafts too, newest first. */
export const variantIdsCache = defineCache<number, number[]>({
  name: 'variant-ids',
  table: { name: 'products', key: 'parent_id' },
  checksPerMinute: 1,
});
