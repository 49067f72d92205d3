import { Injectable } from '@nestjs/common';
import { Database } from '../../common/database/index.js';

@Injectable()
export class ReservationsService {
  constructor(private readonly database: Database) {}

  async hasReserved(productId: number, userId: number): Promise<boolean> {
    const sql = 'SELECT 1 FROM reservations WHERE product_id = ? AND user_id = ?';
    return (await this.database.query(sql, [productId, userId])).length > 0;
  }
}
