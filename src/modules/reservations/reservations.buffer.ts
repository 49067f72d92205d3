import { defineWriteBuffer } from '../../common/write-buffer/index.js';

export interface Interest {
  readonly productId: number;
  readonly userId: number;
}

export const reservations = defineWriteBuffer<Interest>({
  name: 'reservations',
  owner: ({ userId }) => userId,
  key: ({ productId }) => productId,
});
