import { STATUS_CODES } from 'node:http';
import { applyDecorators, HttpCode } from '@nestjs/common';
import { ApiResponse } from '@nestjs/swagger';
import type { z } from 'zod';

/**
 * Sets a route's status and documents its body in OpenAPI.
 *
 * @example
 * @Post()
 * @Returns(201, articleSchema)
 */
export function Returns(status: number, schema?: z.ZodType): MethodDecorator {
  const response = { status, description: STATUS_CODES[status], standardSchema: schema };
  return applyDecorators(HttpCode(status), ApiResponse(response));
}
