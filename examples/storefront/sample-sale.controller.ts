import { Body, Controller, Param, Post } from '@nestjs/common';
import {
  Amendments,
  CurrentUser,
  fields,
  ForUsers,
  OrdersService,
  Problem,
  Public,
  Returns,
  Summary,
} from 'breakwater/modules';
import { z } from 'zod';
import { SampleSale } from './sample-sale.js';

/** The two routes that exist only to try the page. Copy neither into a real shop. */
@Controller('v1/example')
export class SampleSaleController {
  constructor(
    private readonly sample: SampleSale,
    private readonly orders: OrdersService,
    private readonly amendments: Amendments,
  ) {}

  @Post('sample-sale')
  @Public()
  @Summary('Example only: get the sample sale, or start one if the last has ended')
  @Returns(200, z.object({ productId: z.int() }))
  async current(@Body({ schema: fields.noBody }) _body: unknown): Promise<{ productId: number }> {
    return { productId: await this.sample.currentId() };
  }

  /** A real shop confirms an order from its payment provider's webhook, never on a buyer's word. */
  @Post('orders/:id/pretend-payment')
  @ForUsers()
  @Summary('Example only: confirm your order of the sample sale without paying')
  @Returns(204)
  async pretendToPay(
    @CurrentUser() userId: number,
    @Param('id', { schema: fields.numeral.transform(String) }) id: string,
    @Body({ schema: fields.noBody }) _body: unknown,
  ): Promise<void> {
    const order = await this.orders.getOwn(userId, id);
    // The example shares its data with `npm start`, so other products must not become free.
    if (!(await this.sample.includesAll(order.lines.map(({ productId }) => productId)))) {
      throw new Problem(409, 'not_a_sample', 'Only the sample sale can be had without paying.');
    }
    await this.amendments.apply(order, { kind: 'confirm', paymentRef: `pretend-${order.id}` });
  }
}
