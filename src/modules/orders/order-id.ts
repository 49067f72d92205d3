import { Param } from '@nestjs/common';
import { fields } from '../../common/http/index.js';

export const orderIdSchema = fields.numeral.transform(String);

/** An order's id from the path. It stays a string, as clients know it. */
export function OrderId(): ParameterDecorator {
  return Param('id', { schema: orderIdSchema });
}
