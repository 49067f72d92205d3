import { Param } from '@nestjs/common';
import { fields } from '../../common/http/index.js';

/** An order's id from the path. It stays a string, as clients know it. */
export function OrderId(): ParameterDecorator {
  return Param('id', { schema: fields.numeral.transform(String) });
}
