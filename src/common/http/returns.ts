import { STATUS_CODES } from 'node:http';
import { applyDecorators, HttpCode } from '@nestjs/common';
import { ApiOperation, ApiResponse } from '@nestjs/swagger';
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

/**
 * Says in a few words what a route does, for OpenAPI and the clients that are generated from it.
 *
 * @example
 * @Post()
 * @Summary('Publish an article')
 */
export function Summary(summary: string): MethodDecorator {
  return ApiOperation({ summary });
}
