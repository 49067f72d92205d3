import { Param } from '@nestjs/common';
import { idInUrl } from './fields.js';

/**
 * A positive whole number from the path.
 *
 * @example
 * @Get(':id')
 * find(@IdParam() id: number) { … }
 */
export function IdParam(name = 'id'): ParameterDecorator {
  return Param(name, { schema: idInUrl });
}
