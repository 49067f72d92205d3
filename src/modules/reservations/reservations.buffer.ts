import { defineWriteBuffer } from '../../common/write-buffer/index.js';

export interface Interest {
  readonly productId: number;
  readonly userId: number;
  /** As `formatWish` writes it. Left out for one unit of the product itself. */
  readonly wish?: string;
}

export const reservations = defineWriteBuffer<Interest>({
  name: 'reservations',
  owner: ({ userId }) => userId,
  key: ({ productId }) => productId,
});
